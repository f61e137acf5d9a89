package cache

import "sync"

// recent holds values in memory: those of this run, and those of the one before that it has not used yet. The nil one holds none.
type recent[T any] struct {
	mu                sync.Mutex
	current, previous map[Key]T
}

func newRecent[T any]() *recent[T] { return &recent[T]{current: map[Key]T{}} }

func (r *recent[T]) get(key Key) (value T) {
	if r == nil {
		return value
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	value, known := r.current[key]
	if !known {
		if value, known = r.previous[key]; known {
			r.current[key] = value
		}
	}
	return value
}

func (r *recent[T]) put(key Key, value T) (kept bool) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.current[key] = value
	}
	return r != nil
}

func (r *recent[T]) sweep() {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.current, r.previous = map[Key]T{}, r.current
	}
}

// Drafting returns a view of s whose new entries stay in memory, for code that is not saved and may never be.
func (s *Store) Drafting() *Store {
	if s == nil || s.drafts != nil {
		return s
	}
	view := *s
	view.drafts = newRecent[[]byte]()
	return &view
}

// Lasting returns the view of s that writes to disk.
func (s *Store) Lasting() *Store {
	if s == nil {
		return nil
	}
	view := *s
	view.drafts = nil
	return &view
}

// Resident returns a view of s that heeds [Store.Hold], for a process that makes one run after another.
func (s *Store) Resident() *Store {
	if s == nil {
		return nil
	}
	view := *s
	view.held = newRecent[any]()
	return &view
}

// Hold keeps a value as it is, which saves later runs the work of decoding it. They all share it.
func (s *Store) Hold(key Key, value any) {
	if s != nil {
		s.held.put(key, value)
	}
}

// Held returns what [Store.Hold] has kept, or the zero value.
func Held[T any](s *Store, key Key) (value T) {
	if s != nil {
		value, _ = s.held.get(key).(T)
	}
	return value
}

// Sweep forgets what is in memory and has not been used since the last sweep.
func (s *Store) Sweep() {
	if s != nil {
		s.drafts.sweep()
		s.held.sweep()
	}
}
