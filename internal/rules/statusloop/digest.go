package statusloop

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// analyse returns the digest of f, with the instructions of f that each part comes from.
func (k *checker) analyse(f *program.Func) *digest {
	d := &digest{Result: k.resultOf(f)}
	writes := map[ir.Instruction][]finding.SourcePos{}
	for instr := range f.Instructions() {
		stamps, written, loops := k.partsOf(f, instr)
		if len(written) > 0 {
			writes[instr] = written
		}
		if len(stamps)+len(written)+len(loops) > 0 && controller.RunsOnEveryPass(f, instr, nil) {
			d.Stamps, d.Writes, d.Loops = append(d.Stamps, stamps...), append(d.Writes, written...), append(d.Loops, loops...)
		}
	}
	if len(d.Stamps) == 0 || len(writes) == 0 {
		return d
	}
	for _, obj := range object.Objects(f) {
		d.Loops = append(d.Loops, pair(f, obj, d.Stamps, func(change, write *object.Event) bool {
			return write.Kind == object.Write && !write.Unsure && slices.Contains(writes[write.Instr], write.Pos) &&
				controller.RunsOnEveryPass(f, write.Instr, func(cond ir.Value) bool { return findsChange(f, cond, change) })
		})...)
	}
	return d
}

// findsChange reports whether a condition compares a status, or its object, after a change that makes it differ.
func findsChange(f *program.Func, cond ir.Value, change *object.Event) bool {
	c := f.CallOf(cond)
	if c == nil || !kube.ComparesDeeply(c.Callee) || change.Instr == c.Instr || change.MayFollow(c.Instr) {
		return false
	}
	isCopiedLater := len(object.Select(f, change.Object, func(e *object.Event) bool {
		return e.Kind == object.Copy && e.Instr != change.Instr && e.MayFollow(change.Instr)
	})) > 0
	return !isCopiedLater && slices.ContainsFunc(c.Args, func(v ir.Value) bool {
		return slices.ContainsFunc(memory.Locations(f, v), change.Object.Plus(change.Field).Within)
	})
}

// partsOf returns what an instruction adds to the digest of its function, if it runs on every pass.
func (k *checker) partsOf(f *program.Func, instr ir.Instruction) (stamps []stamp, writes []finding.SourcePos, loops []loop) {
	here := func() finding.SourcePos { return f.Package.PosOf(instr.Pos()) }
	add := func(change finding.SourcePos, variations []variation) {
		for _, v := range variations {
			stamps = append(stamps, stamp{v, change, instr})
		}
	}
	if store, ok := instr.(*ir.Store); ok && mayBeStatus(f, store.Addr) {
		add(here(), k.stored(f, store))
	}
	c := f.CallOf(instr)
	if _, isGo := instr.(*ir.Go); c == nil || isGo {
		return stamps, nil, nil
	}
	switch {
	case c.API.Status && c.API.Verb != kube.Get, kube.IsHelperPatch(c.Callee):
		return nil, []finding.SourcePos{here()}, nil
	case kube.SetsCondition(c.Callee):
		if message := program.FieldValue(c.Args[1], "Message"); message != nil {
			add(here(), slices.DeleteFunc(k.variationsOf(f, message), func(v variation) bool { return v.Grain == fixed }))
		}
		return stamps, nil, nil
	case kube.RunnerOf(c.Callee) == kube.RetriesConflicts && len(c.Passed()) == 1:
		c = c.Passed()[0]
	}
	inner := k.digests.OfCall(c)
	for _, s := range inner.Stamps {
		add(s.Change, k.inCaller(c, s.Value))
	}
	for _, l := range inner.Loops {
		if l.at = instr; !c.RunsClosure() {
			l.Trace = slices.Insert(slices.Clone(l.Trace), 0, finding.Step{Pos: here(), Note: "every pass makes this call"})
		}
		loops = append(loops, l)
	}
	return stamps, inner.Writes, loops
}

// mayBeStatus reports whether an address lies in the status of an object, or in data that a caller has passed.
func mayBeStatus(f *program.Func, addr ir.Value) bool {
	return slices.ContainsFunc(memory.Locations(f, addr), func(r memory.Location) bool {
		param, isParam := r.Root.Node.(*ir.Parameter)
		_, field, inObject := r.Split()
		return field.In(kube.Status) || !inObject && isParam && kube.IsData(param.Type())
	})
}

// portable returns d without instructions, and with each part once, so that digests do not grow with the number of calls.
func (d *digest) portable() *digest {
	var stamps program.Set[stamp]
	var writes, looping program.Set[finding.SourcePos]
	for _, s := range d.Stamps {
		s.at = nil
		stamps.Add(s)
	}
	writes.Add(d.Writes...)
	result := &digest{Result: d.Result, Stamps: stamps.List, Writes: writes.List}
	slices.SortStableFunc(d.Loops, func(a, b loop) int { return int(b.Grain) - int(a.Grain) })
	for _, l := range d.Loops {
		if l.at = nil; l.Kind != "" && looping.Add(l.Write) {
			result.Loops = append(result.Loops, l)
		}
	}
	return result
}
