package admission

import "fmt"

// Past one of these, and past [maxInputs], each handler that runs the function is named as not fully checked.
const (
	maxRounds       = 100 // through one loop, each of which carries a value to one more variable
	maxInjections   = 256 // that differ, in a function and its callees
	maxVersionTests = 64  // in one function; each costs a search
)

// giveUp notes that the function has more of something than its limit.
func (e *evaluation) giveUp(limit int, what string) {
	e.gaveUp = fmt.Sprintf("%s has more than %d %s", e.Top().Name(), limit, what)
}
