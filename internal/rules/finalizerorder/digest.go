package finalizerorder

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A digest is what a function, with its helpers, has to do with deletion.
type digest struct {
	Edits   []edit
	Tests   bool   // it may ask whether an object is being deleted
	Cleans  bool   // it deletes an object, or asks something of the world outside the cluster
	Creates bool   // it creates an object
	Needs   lookup // it fails if this finds nothing
}

func (*digest) AFact()         {}
func (*digest) String() string { return "finalizers" }

type action uint8

const (
	adds action = iota + 1
	removes
	clears
	replaces // the list, with one that is computed
)

// An edit is a change of the finalizers of some object.
type edit struct {
	Does  action
	Pos   finding.SourcePos
	Kind  string // of the object, if its type tells
	Name  string // of the finalizer, if it is known
	Param int    // that holds the name, counted from 1
}

func (k *checker) digest(f *program.Func) *digest {
	d := &digest{Tests: len(k.testsIn(f)) > 0, Needs: k.neededBy(f)}
	var edits program.Set[edit]
	for instr := range f.Instructions() {
		edits.Add(k.editsAt(f, instr)...)
		if c := f.CallOf(instr); c != nil {
			d.Cleans, d.Creates = d.Cleans || k.cleans(c), d.Creates || k.creates(c)
		}
	}
	d.Edits = edits.List
	return d
}

// anyRun reports whether the digest of the callee, or of a function that it is given, has a property.
func (k *checker) anyRun(c *program.Call, has func(*digest) bool) bool {
	return slices.ContainsFunc(append(c.Passed(), c), func(run *program.Call) bool { return has(k.digests.OfCall(run)) })
}

func (k *checker) creates(c *program.Call) bool {
	return c.API.Verb == kube.Create || c.API.Verb == kube.CreateOrUpdate || c.API.Verb == kube.Apply || k.anyRun(c, func(d *digest) bool { return d.Creates })
}

// cleans reports whether a call may undo something. Of code out of sight, it takes a context and gives nothing but an error.
func (k *checker) cleans(c *program.Call) bool {
	isForeign := c.Opaque() && c.Callee != nil && !kube.IsAPI(kube.PathOf(c.Callee)) && !kube.IsHelperPatch(c.Callee) && program.ErrorIndex(c.Signature()) >= 0
	takesContext := slices.ContainsFunc(c.Args, func(v ir.Value) bool { return v != nil && kube.IsContext(v.Type()) })
	return kube.DeletesObjects(c.Callee, c.Signature()) || isForeign && takesContext && !isResultUsed(c) || k.anyRun(c, func(d *digest) bool { return d.Cleans })
}

func isResultUsed(c *program.Call) bool {
	result := c.Result(0)
	return result != nil && !kube.IsError(result.Type()) && slices.ContainsFunc(*result.Referrers(), func(user ir.Instruction) bool {
		_, isBlank := user.(*ir.BlankStore)
		return !isBlank
	})
}

// testsIn returns the instructions of f that may ask whether an object is being deleted. Unknown code that gets one and answers yes or no may.
func (k *checker) testsIn(f *program.Func) []ir.Instruction {
	type tests []ir.Instruction
	all := program.Memo[tests](&f.Memos)
	if *all != nil {
		return *all
	}
	*all = tests{}
	for instr := range f.Instructions() {
		c := f.CallOf(instr)
		if object.ReadsDeletion(f, instr) || c != nil && (k.anyRun(c, func(d *digest) bool { return d.Tests }) || c.Opaque() && answersAboutObject(c)) {
			*all = append(*all, instr)
		}
	}
	return *all
}

func answersAboutObject(c *program.Call) bool {
	results := c.Signature().Results()
	return results.Len() > 0 && !kube.IsError(results.At(0).Type()) && (program.IsBasic(results.At(0).Type()) || kube.IsReconcileResult(results.At(0).Type())) &&
		slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.IsObjectLike(program.Unwrap(v).Type()) })
}

// editsAt returns the edits that an instruction makes itself or through helpers.
func (k *checker) editsAt(f *program.Func, instr ir.Instruction) (edits []edit) {
	if m := memory.OwnMutation(f, instr); slices.ContainsFunc(m.Locations, isFinalizers) {
		own := ownEdit(f, m)
		own.Pos, own.Kind = f.Package.PosOf(instr.Pos()), kindOf(ownerOf(m.Locations[0]))
		return []edit{own}
	} else if f.CallOf(instr) == nil {
		return nil
	}
	for _, run := range append(f.CallOf(instr).Passed(), f.CallOf(instr)) {
		for _, e := range k.digests.OfCall(run).Edits {
			if param := e.Param; param > 0 {
				if e.Param = 0; param <= len(run.Args) && run.Args[param-1] != nil {
					e = e.naming(f, run.Args[param-1])
				}
			}
			edits = append(edits, e)
		}
	}
	return edits
}

func (e edit) naming(f *program.Func, name ir.Value) edit {
	param, _ := name.(*ir.Parameter)
	e.Name, e.Param = program.StringOf(name), 1+slices.Index(f.IR.Params, param)
	if load, ok := name.(*ir.Load); ok {
		e.Name = kube.Name(program.VariableAt(load.X))
	}
	return e
}

func isFinalizers(r memory.Location) bool {
	_, field, _ := r.Split()
	return field == memory.FieldPath(kube.Finalizers)
}

func kindOf(obj memory.Location) string {
	if t := obj.Type(); t != nil && kube.KindName(t) != "" {
		return kube.Name(kube.Named(t))
	}
	return ""
}

func ownEdit(f *program.Func, m memory.Mutation) edit {
	instr := m.Instr
	var list ir.Value
	switch store, isStore := instr.(*ir.Store); {
	case isStore:
		list = store.Val
	case m.Call == nil:
		return edit{}
	case m.Call.Effect.Action == kube.Sets:
		list = m.Call.Args[1]
	case m.Removes:
		return edit{Does: removes}.naming(f, m.Call.Args[1])
	case kube.AddsFinalizer(m.Call.Callee):
		return edit{Does: adds}.naming(f, m.Call.Args[1])
	default:
		return edit{}
	}
	switch c := f.CallOf(list); {
	case m.Empties && isKnownToBeAlone(instr):
		return edit{Does: removes}
	case m.Empties:
		return edit{Does: clears}
	case c != nil && c.Builtin == "append" && len(program.Elements(c.Args[1])) == 1:
		return edit{Does: adds}.naming(f, c.Variadic()[0])
	case c != nil && c.Effect.Removes:
		return edit{Does: removes}
	case object.DeletionAt(f, instr, ownerOf(m.Locations[0])) != object.Terminating:
		return edit{Does: replaces}
	case c != nil && c.Builtin == "" && len(c.Args) == 2 && program.IsBasic(c.Args[1].Type()):
		return edit{Does: removes}.naming(f, c.Args[1])
	}
	return edit{Does: removes} // nothing else can be done to the list of a terminating object
}

func ownerOf(r memory.Location) memory.Location {
	owner, _, _ := r.Split()
	return owner
}

// isKnownToBeAlone reports whether instr runs only after a length has been compared with 1.
func isKnownToBeAlone(instr ir.Instruction) bool {
	for cond := range paths.Conditions(instr) {
		if test, ok := cond.(*ir.BinOp); ok && test.Op != token.NEQ {
			if one, ok := test.Y.(*ir.Const); ok && paths.Spell(one) == "1" {
				return true
			}
		}
	}
	return false
}

// editOf returns what an event does to the finalizers. A helper that makes one change for several names gives none.
func (k *checker) editOf(f *program.Func, e *object.Event) (found edit) {
	if e.Kind != object.Change || e.Unsure || e.Initial || !e.Field.In(kube.Finalizers) {
		return edit{}
	}
	for _, other := range k.editsAt(f, e.Instr) {
		if other.Pos == e.Pos && found.Does != 0 && found != other {
			found.Name = ""
		} else if other.Pos == e.Pos {
			found = other
		}
	}
	return found
}

// editing returns the events that do one of the given things to the finalizers of an object.
func (k *checker) editing(f *program.Func, obj memory.Location, actions ...action) []*object.Event {
	return object.Select(f, obj, func(e *object.Event) bool { return slices.Contains(actions, k.editOf(f, e).Does) })
}

// A release is a place where a function, or a helper, may take a finalizer off an object or off a newer read of it.
type release struct {
	at  ir.Instruction
	pos finding.SourcePos
}

func (k *checker) releasesOf(f *program.Func, obj memory.Location) (all []release) {
	for _, e := range k.editing(f, obj, removes, clears, replaces) {
		all = append(all, release{e.Instr, e.Pos})
	}
	for _, c := range f.Calls() {
		for _, e := range k.editsAt(f, c.Instr) {
			if (e.Does == removes || e.Does == clears) && e.Kind != "" && e.Kind == kindOf(obj) {
				all = append(all, release{c.Instr, e.Pos})
			}
		}
	}
	return all
}
