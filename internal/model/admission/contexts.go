package admission

import "github.com/ctrlvet/ctrlvet/internal/engine/memory"

// A Stash is a value that a function puts in a context.
type Stash struct {
	Key  memory.Path
	Deps Deps
}

// stash notes what a context gets under a key. The members of the request mean the same everywhere,
// so they are noted for the whole package. Only a caller can tell what a parameter is.
func (e *evaluation) stash(key memory.Path, d Deps) {
	switch {
	case key == "" || !e.here().requests.Has(Create|updates):
	case d.besideRequest().inputs() != 0:
		e.stashes[key] = e.stashes[key].or(d)
	case d.isWhole(oldObject), d.isWhole(newObject):
		e.pkg.stashed[key] = e.pkg.stashed[key].or(d)
	default:
		e.pkg.stashed[key] = whole(bothObjects) // which stands for neither
	}
}

// retrieve makes a value from a context one of the request's objects, if the package puts nothing else under its key.
func (e *evaluation) retrieve(v *Value) {
	if d := e.pkg.stashed[v.Key]; d.inputs().count() == 1 {
		v.Deps, e.readsOld = v.Deps.or(d), e.readsOld || d.isWhole(oldObject)
	}
}
