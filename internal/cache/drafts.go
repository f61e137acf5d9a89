package cache

import "sync"

// drafts are the entries that stay in memory: those of this run, and those of the one before that it has not used yet.
type drafts struct {
	mu                sync.Mutex
	current, previous map[Key][]byte
}

// Drafting returns a view of s whose new entries stay in memory, for code that is not saved and may never be.
func (s *Store) Drafting() *Store {
	if s == nil || s.drafts != nil {
		return s
	}
	return &Store{s.dir, s.program, &drafts{current: map[Key][]byte{}}}
}

// Lasting returns the view of s that writes to disk.
func (s *Store) Lasting() *Store {
	if s == nil {
		return nil
	}
	return &Store{dir: s.dir, program: s.program}
}

// Sweep forgets the entries in memory that nobody has used since the last sweep.
func (s *Store) Sweep() {
	if s != nil && s.drafts != nil {
		s.drafts.mu.Lock()
		defer s.drafts.mu.Unlock()
		s.drafts.current, s.drafts.previous = map[Key][]byte{}, s.drafts.current
	}
}

func (d *drafts) get(key Key) []byte {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.current[key]; !known && d.previous[key] != nil {
		d.current[key] = d.previous[key]
	}
	return d.current[key]
}

func (d *drafts) put(key Key, data []byte) (kept bool) {
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.current[key] = data
	}
	return d != nil
}
