package finalizerorder

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// checkStart looks at what a reconciler does to its own object before it has asked whether that is being deleted.
// It goes on in a helper that holds the first test.
func (k *checker) checkStart(f *program.Func, own memory.Location, seen *program.Set[*program.Func]) {
	removals := k.releasesOf(f, own)
	if !seen.Add(f) || len(removals) == 0 {
		return
	}
	for _, add := range k.editing(f, own, adds) {
		k.checkEarlyAdd(f, add)
	}
	var worst *blocker // the others are mended along with it
	for _, c := range f.Calls() {
		if k.isAfterTest(f, c.Instr) {
			continue
		}
		if i := slices.IndexFunc(c.Args, func(v ir.Value) bool { return slices.Contains(memory.Locations(f, v), own) }); slices.Contains(k.testsIn(f), ir.Instruction(c.Instr)) {
			if i >= 0 && c.Body != nil && i < len(c.Body.IR.Params) {
				k.checkStart(c.Body, memory.RootOf(c.Body.IR.Params[i], 0), seen)
			}
		} else if b := k.blockerAt(c, own, removals); b != nil && (worst == nil || b.Level < worst.Level) {
			worst = b
		}
	}
	if worst != nil {
		k.reportBlocker(worst, removals[0])
	}
}

// isAfterTest reports whether deletion may have been tested when instr starts.
func (k *checker) isAfterTest(f *program.Func, instr ir.Instruction) bool {
	return slices.ContainsFunc(k.testsIn(f), func(test ir.Instruction) bool {
		return test != instr && !is.A[*ir.Defer](test) && paths.Reaches(test, instr)
	})
}

// firstTest returns the first sure test of deletion after instr, or nil. A helper that may test counts if it edits finalizers too.
func (k *checker) firstTest(f *program.Func, instr ir.Instruction) ir.Instruction {
	for _, test := range k.testsIn(f) {
		c := f.CallOf(test)
		isSure := object.ReadsDeletion(f, test) || k.editsAt(f, test) != nil || c.Result(0) != nil && object.DeletionIf(f, c.Result(0)) != 0
		if isSure && !is.A[*ir.Defer](test) && paths.Reaches(instr, test) {
			return test
		}
	}
	return nil
}

// isOccasional reports whether instr stands in a branch, which test lies outside of, for some state that a terminating object may have left.
func isOccasional(f *program.Func, instr, test ir.Instruction) bool {
	for block := instr.Block(); !block.Dominates(test.Block()); block = block.Idom() {
		cond, _ := paths.ConditionOf(block)
		if x, _ := paths.NilTest(cond); cond != nil && !controller.IsUsersChoice(f, cond) && (x == nil || !kube.IsError(x.Type())) {
			return true
		}
	}
	return false
}

func (k *checker) checkEarlyAdd(f *program.Func, add *object.Event) {
	writes := storesOf(f, add)
	if len(writes) == 0 || writes[0].Deferred() || k.isAfterTest(f, writes[0].Instr) || slices.Contains(k.testsIn(f), add.Instr) || slices.Contains(k.testsIn(f), writes[0].Instr) {
		return
	}
	// The branch that adds may return, so the test is looked for after the nearest instruction that leads to both.
	var test ir.Instruction
	for block := add.Instr.Block(); test == nil && block != nil; block = block.Idom() {
		test = k.firstTest(f, block.Instrs[0])
	}
	if test == nil {
		return
	}
	level, condition := finding.Warning, "if another finalizer holds a terminating object"
	if kind := add.Object.Type(); kind != nil && kube.IsCore(kind, "Pod", "Namespace", "PersistentVolumeClaim", "PersistentVolume") {
		level, condition = finding.Error, "while the cluster holds a terminating object"
	}
	var trace object.Evidence
	trace.AddEvent(add, "the finalizer is added here")
	trace.AddEvent(writes[0], "the server refuses a new finalizer on a terminating object")
	trace.AddAt(f, test, "deletion is tested only here")
	k.report(f, add.Here(), level, trace, testFirst(f, add.Instr, test, writes[0]),
		condition+", every run fails here with 422, because the finalizer is added again before deletion is tested at %s; test for deletion first", f.Package.PosOf(test.Pos()))
}

// A lookup is a read of one object. Its zero value is none.
type lookup struct {
	Pos        finding.SourcePos
	Kind, Type string // the name of the kind, alone and with its package
	Level      finding.Level
}

func (k *checker) lookupAt(c *program.Call) lookup {
	if c.API.Verb != kube.Get || c.API.Status || c.API.Subresource || c.API.Store {
		return k.digests.OfCall(c).Needs
	}
	kind := c.Signature().Results().At(0).Type()
	if c.API.Object != 0 {
		kind = program.Unwrap(c.Args[c.API.Object]).Type()
	}
	// A Namespace outlives what is in it, and a Lease comes back.
	if kube.KindName(kind) == "" || kube.IsCore(kind, "Namespace") || kube.IsLease(kind) {
		return lookup{}
	}
	l := lookup{c.In.Package.PosOf(c.Instr.Pos()), kube.KindName(kind), kube.Name(kube.Named(kind)), finding.Warning}
	if kube.IsBuiltIn(kind) && !hasFixedName(c) {
		l.Level = finding.Error
	}
	return l
}

// hasFixedName reports whether a read is of an object that is the same for all, such as the controller's own settings.
func hasFixedName(c *program.Call) bool {
	return slices.ContainsFunc(c.Args, func(v ir.Value) bool {
		if v == nil {
			return false
		}
		_, isConstant := v.(ir.Constant)
		_, isNamed := program.FieldValue(v, "Name").(ir.Constant)
		return kube.IsObjectKey(v.Type()) && (isConstant || isNamed) || program.StringOf(v) != ""
	})
}

// neededBy returns the first lookup that f fails for whenever it finds nothing.
func (k *checker) neededBy(f *program.Func) lookup {
	i := program.ErrorIndex(f.IR.Signature)
	if i < 0 || controller.RewritesResults(f) {
		return lookup{}
	}
	for _, c := range f.Calls() {
		if l := k.lookupAt(c); l.Kind != "" && k.endsRun(c, func(ret *ir.Return, facts paths.Facts) bool {
			return paths.ZeronessOf(f, ret.Results[i], facts) == paths.NonZero
		}) != nil {
			return l
		}
	}
	return lookup{}
}

// endsRun returns a return that NotFound from c leads to, if all paths come to one that is accepted, and do not test deletion, edit finalizers or create anything.
func (k *checker) endsRun(c *program.Call, accepts func(*ir.Return, paths.Facts) bool) (end *ir.Return) {
	f := c.In
	_, always := c.Instr.(*ir.Call)
	if always = always && errflow.ErrorOf(c) != nil; always {
		errflow.IfFails(c, true, func(instr ir.Instruction, facts paths.Facts) bool {
			if ret, ok := instr.(*ir.Return); ok {
				end, always = ret, always && accepts(ret, facts)
			}
			other := f.CallOf(instr)
			always = always && !slices.Contains(k.testsIn(f), instr) && k.editsAt(f, instr) == nil && (other == nil || !k.creates(other))
			return always
		})
	}
	if !always {
		return nil
	}
	return end
}

// A blocker is a call that keeps the run from the deletion branch if another object is gone.
type blocker struct {
	lookup
	call      *program.Call
	end, test ir.Instruction
}

func (k *checker) blockerAt(c *program.Call, own memory.Location, removals []release) *blocker {
	f, l := c.In, k.lookupAt(c)
	test := k.firstTest(f, c.Instr)
	if l.Kind == "" || test == nil || kindOf(own) == "" || l.Type == kindOf(own) || isOccasional(f, c.Instr, test) ||
		slices.ContainsFunc(removals, func(r release) bool { return is.A[*ir.Defer](r.at) || !paths.Reaches(c.Instr, r.at) }) {
		return nil
	}
	end := k.endsRun(c, func(*ir.Return, paths.Facts) bool { return true })
	if end == nil {
		return nil
	} else if mayHold(f.Package, l.Type) {
		l.Level = finding.Warning
	} else if hasController(f.Package, l.Type) {
		l.Level = finding.Error
	}
	return &blocker{l, c, end, test}
}

func (k *checker) reportBlocker(b *blocker, removal release) {
	f, condition := b.call.In, ""
	if b.Level != finding.Error {
		condition = "unless it always outlives this one, "
	}
	var trace object.Evidence
	if b.call.API.Verb == 0 {
		trace.AddAt(f, b.call.Instr, "this call leads to the read")
	}
	trace.Add(b.Pos, "this fails for good once the "+b.Kind+" is gone")
	trace.AddAt(f, b.end, "the run then ends here")
	trace.Add(removal.pos, "so it never gets to remove the finalizer")
	k.report(f, b.call.Instr, b.Level, trace, testFirst(f, b.call.Instr, b.test, nil),
		"the object stays Terminating if its "+b.Kind+" is deleted first, because the run ends when this finds none, before deletion is tested at %s; "+
			condition+"test for deletion first, or hold the "+b.Kind+" with a finalizer if the clean-up needs it", f.Package.PosOf(b.test.Pos()))
}

func hasController(pkg *program.Package, kind string) bool {
	return slices.ContainsFunc(controller.Setups(pkg), func(s controller.Setup) bool { return s.Kind != nil && isKind(s.Kind.Type(), kind) })
}

// mayHold reports whether the package changes the finalizers of some object of a kind.
func mayHold(pkg *program.Package, kind string) bool {
	return slices.ContainsFunc(pkg.Funcs, func(f *program.Func) bool {
		return f.IsChecked() && slices.ContainsFunc(object.Objects(f), func(obj memory.Location) bool {
			return isKind(obj.Type(), kind) && len(object.Select(f, obj, func(e *object.Event) bool { return e.Alters(memory.FieldPath(kube.Finalizers)) && e.Field != "" })) > 0
		})
	})
}

func isKind(t types.Type, kind string) bool {
	return t != nil && kube.Named(t) != nil && kube.Name(kube.Named(t)) == kind
}
