package paths

import (
	"iter"
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A State is the end of a path: where it stands, what it knows, and what else the client of a search keeps with it.
type State[D comparable] struct {
	At    ir.Instruction
	Facts Facts
	Data  D
}

// A Search goes through the control-flow graph of a function, in either direction. Its client
// adds the starts, and for each state that it gets adds those that come next:
//
//	for state := range search.States() {
//		search.Enter(state.At.Block().Succs...)
//	}
//
// A path that is only a special case of earlier ones is not followed again.
type Search[D comparable] struct {
	f    *program.Func
	seen map[point[D]][]Facts
	todo []State[D]
}

type point[D comparable] struct {
	at   ir.Instruction
	data D
}

// NewSearch returns a search in f with no states.
func NewSearch[D comparable](f *program.Func) *Search[D] {
	return &Search[D]{f: f, seen: map[point[D]][]Facts{}}
}

// Add adds a state.
func (s *Search[D]) Add(state State[D]) {
	here := point[D]{state.At, state.Data}
	earlier := s.seen[here]
	if !s.f.Spend(stepsPerState + len(earlier)) {
		return
	}
	for i := 0; i < len(earlier); i++ {
		switch n, other := earlier[i].beyond(state.Facts); {
		case n == 0:
			return
		case n == 1 && state.Facts.About(other.about) == other.is.not():
			// The paths have covered both cases. Without this, n flags would make 2^n states.
			state.Facts, i = state.Facts.With(other.about, Unknown), -1
		}
	}
	s.seen[here] = append(slices.DeleteFunc(earlier, state.Facts.Within), state.Facts)
	i := sort.Search(len(s.todo), func(i int) bool { return comesBefore(s.todo[i].At, state.At) })
	s.todo = slices.Insert(s.todo, i, state)
}

// comesBefore orders instructions along the flow of control. Components are numbered against it.
func comesBefore(a, b ir.Instruction) bool {
	if x, y := a.Block().SCC, b.Block().SCC; x != y && x != nil && y != nil {
		return x.Index > y.Index
	}
	return a.ID() < b.ID()
}

// stepsPerState is what a state costs, compared with looking at an instruction.
const stepsPerState = 8

// Enter adds a state that knows nothing at the start of each block.
func (s *Search[D]) Enter(blocks ...*ir.BasicBlock) {
	for _, block := range blocks {
		s.Add(State[D]{At: block.Instrs[0]})
	}
}

// States yields the states until none is left or the search gives up. The earliest in the function come first, so that paths join before they go on.
func (s *Search[D]) States() iter.Seq[State[D]] {
	return func(yield func(State[D]) bool) {
		for len(s.todo) > 0 && !s.GaveUp() {
			state := s.todo[len(s.todo)-1]
			s.todo = s.todo[:len(s.todo)-1]
			isCurrent := slices.ContainsFunc(s.seen[point[D]{state.At, state.Data}], state.Facts.Within) // or else a more general one has come
			if isCurrent && !yield(state) {
				return
			}
		}
	}
}

// GaveUp reports whether states may have been left out. The function has then been named as not checked, see [program.Func.Spend].
func (s *Search[D]) GaveUp() bool { return !s.f.IsChecked() }
