package program

import "slices"

// A Set keeps its members in the order in which they came, so that findings do not vary from run to run. Its zero value is empty.
type Set[T comparable] struct {
	List  []T
	index map[T]bool
}

// Add adds values, and reports whether any is new.
func (s *Set[T]) Add(values ...T) (added bool) {
	const fewest = 16 // for which a map is faster than a scan
	for _, v := range values {
		if s.index[v] || s.index == nil && slices.Contains(s.List, v) {
			continue
		}
		s.List, added = append(s.List, v), true
		if s.index == nil && len(s.List) >= fewest {
			s.index = map[T]bool{}
		}
		if s.index != nil {
			for _, member := range s.List[len(s.index):] {
				s.index[member] = true
			}
		}
	}
	return added
}
