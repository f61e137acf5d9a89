package program

import (
	"go/types"
	"iter"
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Callable is what a function value or an interface method stands for.
type Callable struct {
	Name     types.Object // the function, or the variable that holds it; where its fact is looked up
	fn       *types.Func
	body     *Func
	bound    bool     // a method value, which takes no receiver argument
	receiver ir.Value // the receiver of a method value, if it is in sight
}

// indirection resolves the calls that do not name their callee.
type indirection struct {
	// bindings holds the functions that the package stores in a field or a global
	// variable. An entry with no name and no body stands for one that is out of sight.
	bindings        map[types.Object][]Callable
	implementations map[*types.TypeName][]types.Type
	candidates      []types.Type
}

// Resolve works out which function the value v is.
func (f *Func) Resolve(v ir.Value) Callable {
	p := f.Package
	if known, ok := p.literal(v); ok {
		return known
	}
	if known, ok := p.literal(p.hooks.Definition(f, v)); ok {
		return known
	}
	holder := HolderOf(v)
	if holder == nil {
		return Callable{}
	}
	var target Callable
	if bound := p.indirect.bindings[holder]; len(bound) == 1 {
		target = bound[0]
	}
	if fact := p.hooks.NewSummary(); summary.Import(p.pass, holder, fact) {
		target = Callable{bound: fact.Control().Bound}
	}
	target.Name, target.receiver = holder, nil
	return target
}

// Function returns the function or closure of this package that the value v is, or nil.
func (f *Func) Function(v ir.Value) *Func { return f.Resolve(Unwrap(v)).body }

// Literal returns the function of this package that v plainly is, or nil. It serves for values outside any function.
func (p *Package) Literal(v ir.Value) *Func {
	target, _ := p.literal(v)
	return target.body
}

// Alternatives returns a call to each function in sight that c may run, if it is given an object and goes through
// a first-party interface or a field that stands for several. c itself has no summary.
func (c *Call) Alternatives() []*Call {
	if c.alternatives != nil || c.Callee == nil || !c.Opaque() {
		return c.alternatives
	}
	p, common := c.In.Package, c.Instr.Common()
	if c.alternatives = []*Call{}; !slices.ContainsFunc(c.Args, holdsObjects) {
		return c.alternatives
	}
	targets := p.indirect.bindings[c.Callee]
	if common.IsInvoke() {
		targets = p.indirect.methods(p, common.Value.Type(), common.Method)
		c.isOpen = len(targets) > 0 && summary.Import(p.pass, kube.Named(common.Value.Type()), new(partlyHidden))
	}
	for _, target := range targets {
		if call := c.to(target, c.Args); call.Summary != nil {
			call.Callee = c.Callee
			c.alternatives = append(c.alternatives, call)
		}
	}
	c.isOpen = c.isOpen || len(c.alternatives) < len(targets)
	return c.alternatives
}

// HasOnlyAlternatives reports whether c has [Call.Alternatives], and nothing shows that it may run any other function.
func (c *Call) HasOnlyAlternatives() bool { return len(c.Alternatives()) > 0 && !c.isOpen }

// partlyHidden marks an interface with an implementation that only its own package can see.
type partlyHidden struct{}

func (*partlyHidden) AFact()         {}
func (*partlyHidden) String() string { return "partly hidden" }

func holdsObjects(v ir.Value) bool {
	return v != nil && (kube.IsObjectLike(v.Type()) || kube.KindName(v.Type()) != "")
}

// literal resolves a value that is plainly a function, a closure or a method value.
func (p *Package) literal(v ir.Value) (Callable, bool) {
	var result Callable
	v = Unwrap(v)
	if made, ok := v.(*ir.MakeClosure); ok {
		if v = made.Fn; v.(*ir.Function).Parent() == nil && len(made.Bindings) == 1 {
			result.bound, result.receiver = true, made.Bindings[0]
		}
	}
	fn, ok := v.(*ir.Function)
	if !ok {
		return Callable{}, false
	}
	if obj, ok := fn.Object().(*types.Func); ok {
		result.Name, result.fn, result.body = obj.Origin(), obj.Origin(), p.FuncOf(obj)
	} else {
		result.body = p.funcs[fn]
	}
	return result, true
}

// VariableAt returns the field or global variable with the given address, or nil.
func VariableAt(addr ir.Value) types.Object {
	switch addr := addr.(type) {
	case *ir.Global:
		return addr.Object()
	case *ir.FieldAddr:
		return FieldOf(addr.X.Type(), addr.Field)
	}
	return nil
}

// HolderOf returns the field or global variable that v is read from, or nil.
func HolderOf(v ir.Value) types.Object {
	switch v := v.(type) {
	case *ir.Load:
		return VariableAt(v.X)
	case *ir.Field:
		return FieldOf(v.X.Type(), v.Field)
	}
	return nil
}

// EachHeld calls note for each value that fn puts in a field or a global variable.
func EachHeld(fn *ir.Function, note func(at ir.Instruction, holder types.Object, v ir.Value)) {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ir.Store:
				note(instr, VariableAt(instr.Addr), instr.Val)
			case *ir.CompositeValue:
				for i, v := range instr.Values {
					note(instr, FieldOf(instr.Type(), i), v)
				}
			}
		}
	}
}

// FieldOf returns the i'th field of the struct that t is or points to, or nil.
func FieldOf(t types.Type, i int) types.Object {
	if fields, ok := CoreType(typeutil.Dereference(t)).(*types.Struct); ok {
		return fields.Field(i).Origin()
	}
	return nil
}

// findBindings notes the functions that the package stores in its own fields and
// variables. Tests are left out: what they store is a fake.
func (x *indirection) findBindings(p *Package) {
	x.bindings = map[types.Object][]Callable{}
	bind := func(instr ir.Instruction, holder types.Object, v ir.Value) {
		if _, ok := v.Type().Underlying().(*types.Signature); !ok || holder == nil || IsNil(v) || p.InTestFile(instr.Pos()) {
			return
		}
		target, _ := p.literal(v)
		if target.body != nil {
			target.body.holders = append(target.body.holders, holder)
		}
		if holder.Pkg() != p.Types {
			return
		}
		target.receiver = nil
		if target.body != nil && target.body.Parent != nil {
			target = Callable{}
		}
		if !slices.Contains(x.bindings[holder], target) {
			x.bindings[holder] = append(x.bindings[holder], target)
		}
	}
	EachHeld(p.Initializer, bind)
	for _, f := range p.Funcs {
		EachHeld(f.IR, bind)
	}
}

// implementation resolves a method of a first-party interface that has one implementation in sight.
func (x *indirection) implementation(p *Package, recv types.Type, method *types.Func) Callable {
	if methods := x.methods(p, recv, method); len(methods) == 1 && methods[0].fn != nil && !kube.IsObjectLike(recv) &&
		!summary.Import(p.pass, method.Origin(), p.hooks.NewSummary()) && !summary.Import(p.pass, kube.Named(recv), new(partlyHidden)) {
		return methods[0]
	}
	return Callable{Name: method.Origin()}
}

// implementationsOf returns the types in sight that implement a first-party interface.
func (x *indirection) implementationsOf(p *Package, recv types.Type) []types.Type {
	name := kube.Named(recv)
	required, ok := recv.Underlying().(*types.Interface)
	if !ok || name == nil || name.Pkg() == nil || name.Pkg() != p.Types && !p.pass.ImportPackageFact(name.Pkg(), new(summarised)) {
		return nil
	}
	if x.implementations == nil {
		x.implementations = map[*types.TypeName][]types.Type{}
		for _, own := range append([]*types.Package{p.Types}, p.ownImports...) {
			x.candidates = append(x.candidates, concreteTypes(p, own)...)
		}
	}
	if _, known := x.implementations[name]; !known {
		x.implementations[name] = slices.DeleteFunc(slices.Clone(x.candidates), func(t types.Type) bool { return !types.Implements(t, required) })
	}
	return x.implementations[name]
}

// methods returns a method of a first-party interface for each implementation in sight.
func (x *indirection) methods(p *Package, recv types.Type, method *types.Func) (methods []Callable) {
	for _, t := range x.implementationsOf(p, recv) {
		// A promoted method belongs to another type, whose summary does not fit this receiver.
		var target Callable
		found, path, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
		if fn, ok := found.(*types.Func); ok && len(path) == 1 {
			target = Callable{Name: fn, fn: fn, body: p.FuncOf(fn)}
		}
		methods = append(methods, target)
	}
	return methods
}

// concreteTypes returns pointers to the types of a package that have methods and are not for tests.
// Of another package it takes the exported ones, which are all that every driver shows.
func concreteTypes(p *Package, of *types.Package) []types.Type {
	var result []types.Type
	for _, name := range of.Scope().Names() {
		obj, ok := of.Scope().Lookup(name).(*types.TypeName)
		if !ok || of != p.Types && !obj.Exported() {
			continue
		}
		named, ok := obj.Type().(*types.Named)
		if ok && named.NumMethods() > 0 && named.TypeParams() == nil && !p.isTestDouble(obj) {
			result = append(result, types.NewPointer(named))
		}
	}
	return result
}

// exported yields the interface methods, fields and variables of the package that other packages can call through.
// On its way it marks the interfaces that are partlyHidden.
func (x *indirection) exported(p *Package) iter.Seq2[types.Object, Callable] {
	return func(yield func(types.Object, Callable) bool) {
		for holder, targets := range x.bindings {
			if holder.Exported() && len(targets) == 1 && !yield(holder, targets[0]) {
				return
			}
		}
		for _, name := range p.Types.Scope().Names() {
			t := p.Types.Scope().Lookup(name).Type()
			methods, ok := t.Underlying().(*types.Interface)
			if !ok || kube.Named(t) != p.Types.Scope().Lookup(name) {
				continue
			}
			if slices.ContainsFunc(x.implementationsOf(p, t), func(impl types.Type) bool { return !kube.Named(impl).Exported() }) {
				summary.Export(p.pass, kube.Named(t), new(partlyHidden))
			}
			for method := range methods.ExplicitMethods() {
				if target := x.implementation(p, t, method); method.Exported() && method.Pkg() == p.Types && target.fn != nil && !yield(method, target) {
					return
				}
			}
		}
	}
}

// SummaryOf returns the summary of a function outside the caller's group, or nil.
func (p *Package) SummaryOf(target Callable) Summary {
	if target.body != nil {
		return target.body.summary()
	}
	obj := target.Name
	if target.fn != nil {
		obj = target.fn
	}
	if fact := p.hooks.NewSummary(); summary.Import(p.pass, obj, fact) {
		return fact
	}
	return nil
}
