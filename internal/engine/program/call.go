package program

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Call is a call, go or defer instruction with its callee worked out.
type Call struct {
	Instr ir.CallInstruction
	In    *Func
	// Callee is the function or method as the source names it, or the variable or
	// field that holds it. It is nil for a closure, a builtin and an unknown value.
	Callee types.Object
	// Target is the first-party function that runs. It differs from Callee for an
	// interface with one implementation and for a field that holds one function.
	Target *types.Func
	// Body is the function or closure that runs, if it is in this package.
	Body *Func
	// Args holds the receiver, if any, and the arguments. A receiver out of sight is nil.
	Args    []ir.Value
	Builtin string
	API     kube.Call   // zero unless this is a call to a Kubernetes client
	Effect  kube.Effect // zero unless the callee's effect is known without its body

	Summary      Summary // of a callee outside the group
	IsLister     bool    // the callee is a lister that the project wrote by hand
	isSetAside   bool    // the callee is, see maxPlainSteps
	once         bool    // a manager runs the passed function, at start-up
	passedTo     *Call   // for a function that is passed as an argument: the call that it is passed to
	passedAs     int     // and its place among the Args of that, or -1 for a variadic one
	signature    *types.Signature
	alternatives []*Call
	isOpen       bool // it may also run a function that is not among those
}

// Calls returns the calls of f, without those of its closures.
func (f *Func) Calls() []*Call {
	f.ResolveCalls()
	return f.calls
}

// ResolveCalls resolves all calls of f's group, once.
func (f *Func) ResolveCalls() {
	group := f.group
	if group.resolved != notStarted {
		return
	}
	group.resolved, group.calls = underWay, map[ir.CallInstruction]*Call{}
	for _, member := range group.members {
		member.findSites()
	}
	f.Package.hooks.Scan(group.top)
	for _, member := range group.members {
		for instr := range member.Instructions() {
			if c := f.CallOf(instr); c != nil {
				member.calls = append(member.calls, c)
			}
		}
	}
	group.resolved = done
}

// CallOf returns the call that node is, or nil.
func (f *Func) CallOf(node ir.Node) *Call {
	instr, ok := node.(ir.CallInstruction)
	if !ok {
		return nil
	}
	owner := f.Owner(instr)
	owner.ResolveCalls()
	call := owner.group.calls[instr]
	if call == nil {
		call = &Call{Instr: instr, In: owner, signature: instr.Common().Signature()}
		owner.group.calls[instr] = call
		call.resolve()
	}
	return call
}

func (c *Call) resolve() {
	common, pkg := c.Instr.Common(), c.In.Package
	c.Args = common.Args
	var target Callable
	var recv types.Type
	if builtin, ok := common.Value.(*ir.Builtin); ok {
		c.Builtin = builtin.Name()
		return
	} else if common.IsInvoke() {
		c.Callee, recv = common.Method.Origin(), common.Value.Type()
		c.Args = append([]ir.Value{common.Value}, c.Args...)
		target = pkg.indirect.implementation(pkg, recv, common.Method)
	} else {
		target = c.In.Resolve(common.Value)
		c.Callee = target.Name
		if target.bound {
			c.Args = append([]ir.Value{target.receiver}, c.Args...)
		}
		if fn, ok := c.Callee.(*types.Func); ok && fn.Signature().Recv() != nil && len(c.Args) > 0 && c.Args[0] != nil {
			recv = c.Args[0].Type()
		}
	}
	c.Target, c.Body = target.fn, target.body
	if c.Callee != nil && c.classify(recv, target) {
		c.Target, c.Body = nil, nil
		return
	}
	if !c.RunsClosure() {
		c.Summary = pkg.SummaryOf(target)
		c.isSetAside = c.Summary == nil && (target.body != nil && target.body.group.isSetAside || summary.Import(pkg.pass, target.fn, new(setAside)))
	}
	if c.Callee != nil && c.Summary == nil && c.Body == nil {
		c.Effect = kube.EffectOf(c.Callee)
	}
}

// classify recognises the calls whose meaning follows from their types.
func (c *Call) classify(recv types.Type, target Callable) (ok bool) {
	if c.Effect, ok = kube.Accessor(c.Callee, c.Signature(), recv); ok {
		return true
	}
	api, ok := kube.Classify(c.Callee, c.Signature(), recv)
	if !ok || !c.In.Package.hooks.Confirms(c, api) {
		return false
	}
	// A project's own client may do more than its signature says, such as copy or retry.
	if s := c.In.Package.SummaryOf(target); s != nil && s.Overrides(api) {
		c.IsLister = api.Style == kube.Cache && !api.Store
		return false
	}
	if api.Style == kube.Typed && slices.ContainsFunc(c.Variadic(), func(v ir.Value) bool { return StringOf(v) == "status" }) {
		api.Status = true
	}
	api.Uncopied = slices.ContainsFunc(c.Variadic(), func(v ir.Value) bool {
		option, ok := Unwrap(v).(*ir.Const)
		return ok && kube.IsCopyOption(option.Type()) && constant.BoolVal(option.Value)
	})
	c.API = api
	return true
}

// RunsClosure reports whether the callee is a closure that shares its variables with the caller.
func (c *Call) RunsClosure() bool {
	return c.Body != nil && c.Body.Parent != nil && c.Body.group == c.In.group
}

// CalleeSummary returns the summary of the function that runs, or nil.
func (c *Call) CalleeSummary() Summary {
	if c.RunsClosure() {
		return c.Body.summary()
	}
	return c.Summary
}

// Passed returns a call without arguments to each known function that c is given, as c may run it.
func (c *Call) Passed() []*Call {
	var passed []*Call
	for _, arg := range c.Operands() {
		if !IsFunction(arg) {
			continue
		}
		call := c.to(c.In.Resolve(Unwrap(arg)), nil)
		call.passedTo, call.passedAs = c, slices.Index(c.Args, arg)
		if boxed, ok := arg.(*ir.MakeInterface); ok {
			call.once = kube.IsRunnableFunc(boxed.X.Type())
		}
		if call.CalleeSummary() != nil {
			passed = append(passed, call)
		}
	}
	return passed
}

// to returns a call that c stands for.
func (c *Call) to(target Callable, args []ir.Value) *Call {
	call := &Call{Instr: c.Instr, In: c.In, Callee: target.Name, Target: target.fn, Body: target.body, Args: args, signature: c.signature}
	if target.bound {
		call.Args = append([]ir.Value{target.receiver}, args...)
	}
	if !call.RunsClosure() {
		call.Summary = c.In.Package.SummaryOf(target)
	}
	return call
}

// Opaque reports whether nothing is known of what the call does.
func (c *Call) Opaque() bool {
	return c.Builtin == "" && c.API.Verb == 0 && c.Effect.Action == 0 && c.CalleeSummary() == nil
}

// IsDynamic reports whether the call is to a function value, which may be a closure over anything.
func (c *Call) IsDynamic() bool {
	_, isDeclared := c.Callee.(*types.Func)
	return !isDeclared && c.Builtin == ""
}

// Signature returns the signature of the callee.
func (c *Call) Signature() *types.Signature { return c.signature }

// Syntax returns the call expression, or nil for a call that the language implies.
func (c *Call) Syntax() *ast.CallExpr {
	switch node := c.Instr.Source().(type) {
	case *ast.CallExpr:
		return node
	case *ast.DeferStmt:
		return node.Call
	case *ast.GoStmt:
		return node.Call
	}
	return nil
}

// ArgSyntax returns the expression of Args[i], or nil if the source does not spell it as an argument.
func (c *Call) ArgSyntax(i int) ast.Expr {
	syntax := c.Syntax()
	if syntax == nil {
		return nil
	}
	declared, ok := c.In.Package.Info.TypeOf(syntax.Fun).Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	if c.Builtin == "" {
		i -= len(c.Args) - declared.Params().Len()
	}
	if selector, ok := ast.Unparen(syntax.Fun).(*ast.SelectorExpr); ok && i == -1 {
		return selector.X
	}
	if i < 0 || i >= len(syntax.Args) {
		return nil
	}
	return syntax.Args[i]
}

// ObjectName returns the name, for a message, of the one object that the call is given, or else "the object".
func (c *Call) ObjectName() string {
	var names []string
	for i, arg := range c.Args {
		isObject := i == c.API.Object && i > 0 || c.API.Object == 0 && arg != nil && kube.IsObjectLike(arg.Type())
		if expr := c.ArgSyntax(i); isObject && expr != nil {
			names = append(names, strings.TrimSuffix(strings.TrimLeft(types.ExprString(expr), "&*"), ".DeepCopy()"))
		}
	}
	if names = slices.Compact(names); len(names) == 1 && len(names[0]) <= maxNameLen && !strings.Contains(names[0], "(") {
		return names[0]
	}
	return "the object"
}

// maxNameLen only changes the wording of a message.
const maxNameLen = 40

// Variadic returns the values that the call lists for a final ... parameter, or the slice that it spreads there.
func (c *Call) Variadic() []ir.Value {
	if !c.Signature().Variadic() && c.Builtin != "append" {
		return nil
	}
	last := c.Args[len(c.Args)-1]
	if IsNil(last) {
		return nil
	}
	if values := Elements(last); values != nil {
		return values
	}
	return []ir.Value{last}
}

// Operands returns the arguments that are in sight, with the variadic ones listed one by one.
func (c *Call) Operands() []ir.Value {
	if c.passedTo != nil {
		return c.passedTo.Operands()
	}
	fixed := c.Args
	if c.Signature().Variadic() {
		fixed = fixed[:len(fixed)-1]
	}
	return slices.DeleteFunc(slices.Concat(fixed, c.Variadic()), func(v ir.Value) bool { return v == nil })
}

// Result returns the value of the i'th result, or nil if it is not taken.
func (c *Call) Result(i int) ir.Value {
	call := c.Instr.Value()
	if call == nil {
		return nil
	}
	if c.Signature().Results().Len() == 1 && i == 0 {
		return call
	}
	for _, user := range *call.Referrers() {
		if extract, ok := user.(*ir.Extract); ok && extract.Index == i {
			return extract
		}
	}
	return nil
}

// Kind names what an API call reads or writes.
func (c *Call) Kind() string {
	if c.API.Object != 0 {
		return kube.KindName(Unwrap(c.Args[c.API.Object]).Type())
	}
	return kube.KindName(c.Signature().Results().At(0).Type())
}

// NamedCallee returns the function or method that a call names, or nil. Unlike [Func.CallOf], it follows no value.
func NamedCallee(call *ir.Call) types.Object {
	if call.Call.IsInvoke() {
		return call.Call.Method
	} else if fn := call.Call.StaticCallee(); fn != nil {
		return fn.Object()
	}
	return nil
}
