package inventory

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A compiler turns one function into operations. It starts from the instructions that
// have an effect, and emits the others when these ask for their values.
type compiler struct {
	*surveyor
	*function
	source   *ir.Function
	values   map[ir.Value]register
	outcomes map[ir.Value][]register // of calls
	guards   []register              // by block; nil if no branch can be decided
	steered  []steering              // by block
	block    *ir.BasicBlock
}

func (s *surveyor) compile(fn *ir.Function) *function {
	c := &compiler{
		surveyor: s, source: fn, values: map[ir.Value]register{}, outcomes: map[ir.Value][]register{},
		function: &function{Registers: int(firstRegister), Results: make([][]register, fn.Signature.Results().Len())},
	}
	s.Functions = append(s.Functions, c.function)
	if obj := fn.Object(); obj != nil {
		if c.Short = obj.Name(); obj.Pkg() == s.pkg.Types { // and not a wrapper of another package's method
			c.Span = project.SpanOf(s.pkg.Fset, name{obj})
		}
	}
	for _, param := range fn.Params {
		r := c.fresh()
		c.Params = append(c.Params, r)
		c.values[param] = c.refine(param.Type(), r)
	}
	blocks := liveBlocks(fn)
	c.planGuards(blocks)
	for _, c.block = range blocks {
		for _, instr := range c.block.Instrs {
			if fn != s.pkg.Initializer || !s.pkg.InTestFile(instr.Pos()) {
				c.effect(instr)
			}
		}
		c.leave()
	}
	return c.function
}

type name struct{ types.Object }

func (n name) End() token.Pos { return n.Pos() + token.Pos(len(n.Name())) }

func (c *compiler) fresh() register {
	c.Registers++
	return register(c.Registers - 1)
}

// emit adds an operation that only computes a value.
func (c *compiler) emit(o op) register {
	o.To = c.fresh()
	c.Ops = append(c.Ops, &o)
	return o.To
}

// do adds an operation that happens only if the current block runs.
func (c *compiler) do(o op) {
	o.When = c.guard(c.block)
	c.Ops = append(c.Ops, &o)
}

func (c *compiler) effect(instr ir.Instruction) {
	switch instr := instr.(type) {
	case ir.CallInstruction:
		c.call(instr)
	case *ir.Store:
		if addr, ok := instr.Addr.(*ir.FieldAddr); ok {
			c.hand(program.FieldOf(addr.X.Type(), addr.Field), instr.Val, instr)
		}
		if c.carries(instr.Val) {
			c.store(c.value(instr.Addr), c.classAt(instr.Addr, instr.Val.Type()), instr.Val)
		}
	case *ir.CompositeValue:
		for i, v := range instr.Values {
			c.hand(program.FieldOf(instr.Type(), i), v, instr)
		}
	case *ir.MapUpdate:
		if c.shapeOf(instr.Map.Type()).ignored {
			return
		}
		if key := program.StringOf(instr.Key); key == "kind" || key == "apiVersion" { // the content of an unstructured object
			c.store(c.part(c.value(instr.Map), key, ""), wiring, instr.Value)
		}
		if isTree(instr.Map.Type()) {
			return
		}
		c.storeEntry(instr.Map, elements, instr.Value)
		if !c.shapeOf(instr.Key.Type()).basic {
			c.storeEntry(instr.Map, keys, instr.Key)
		}
	case *ir.Send:
		c.storeEntry(instr.Chan, elements, instr.X)
	case *ir.MakeInterface:
		if c.refTo(instr.X.Type()).Name != "" && !c.shapeOf(instr.X.Type()).ignored && c.shapeOf(instr.X.Type()).kind == "" {
			c.Boxes = append(c.Boxes, c.value(instr))
		}
		if program.IsFunction(instr.X) && instr.Type().Underlying().(*types.Interface).Empty() { // only reflection can call it
			c.do(op{Code: opEscape, Args: []register{c.value(instr.X)}, Site: c.siteOf(instr)})
		}
	case *ir.Return:
		for i, v := range instr.Results {
			if shape := c.shapeOf(v.Type()); !shape.ignored && shape.kind == "" {
				r := c.fresh()
				c.do(op{Code: opCopy, To: r, Args: []register{c.value(v)}})
				c.Results[i] = append(c.Results[i], r)
				made, ok := program.Unwrap(v).(*ir.Alloc)
				c.Factory = c.Factory || ok && c.shapeOf(made.Type()).kind == ""
			}
		}
	}
}

// isTree reports whether t is a map as decoded JSON has them. Code walks and merges these recursively, so their entries are not followed.
func isTree(t types.Type) bool {
	entries, ok := t.Underlying().(*types.Map)
	return ok && program.IsBasic(entries.Key()) && types.Identical(entries.Elem().Underlying(), types.NewInterfaceType(nil, nil))
}

// keys is to the keys of a map what elements is to its values.
const keys = "[key]"

// wiring is the class of the stores that are kept although no code loads them, because queries do.
const wiring = "wiring"

func (c *compiler) carries(v ir.Value) bool {
	shape := c.shapeOf(v.Type())
	return !shape.ignored && shape.kind == "" && c.value(v) != nothing
}

func (c *compiler) store(addr register, class string, v ir.Value) {
	if addr != anything && c.carries(v) {
		c.do(op{Code: opStore, Class: class, Name: c.shapeOf(v.Type()).hand.Class, Args: []register{addr, c.value(v)}})
	}
}

func (c *compiler) storeEntry(container ir.Value, part string, v ir.Value) {
	if c.carries(v) {
		c.store(c.part(c.value(container), part, ""), c.shapeOf(v.Type()).class, v)
	}
}

// hand notes that a library may call what is put in a field of one of its structs, or make requests with it.
func (c *compiler) hand(field types.Object, v ir.Value, at ir.Instruction) {
	if field == nil || c.isOwn(field) || program.IsNil(v) {
		return
	}
	if kube.HoldsCredentialsUnseen(field) {
		holder := &callee{Name: kube.Name(field), Short: field.Name(), Lends: true}
		c.do(op{Code: opCall, callee: holder, Args: []register{c.value(v)}, Site: c.siteOf(at, handover{})})
	}
	if hand := c.shapeOf(field.Type()).hand; hand.Calls {
		c.do(op{Code: opEscape, Args: []register{c.value(v)}, Methods: hand.Methods, Site: c.siteOf(at), Foreign: hand.Methods == nil && !kube.IsAPI(kube.PathOf(field))})
	} else if hand.Each {
		c.do(op{Code: opEscape, Args: []register{c.entry(c.value(v), elements, field.Type().Underlying().(*types.Slice).Elem())}, Methods: hand.Methods, Site: c.siteOf(at)})
	}
}

func (c *compiler) siteOf(instr ir.Instruction, hands ...handover) *site {
	at := &site{Span: c.Span, Hands: hands, Steered: c.steered[c.block.Index]}
	if syntax := program.SiteSyntax(instr); syntax != nil {
		at.Span = project.SpanOf(c.pkg.Fset, syntax)
	}
	return at
}

func (c *compiler) call(instr ir.CallInstruction) {
	common := instr.Common()
	call, operands := op{Code: opCall}, common.Args
	switch fn := common.Value.(type) {
	case *ir.Builtin:
		return
	case *ir.Function:
		if fn.Parent() == nil {
			call.callee = c.functionOf(fn)
		}
	case *ir.Load:
		if global, ok := fn.X.(*ir.Global); ok && !common.IsInvoke() && global.Object() != nil && !c.isOwn(global.Object()) {
			call.callee = c.calleeOf(global.Object(), nil)
		}
	}
	if common.IsInvoke() {
		if c.shapeOf(common.Value.Type()).ignored {
			return
		}
		call.callee = c.calleeOf(common.Method, common.Value.Type())
	}
	if call.callee != nil && call.callee.Idle {
		if value := instr.Value(); value != nil {
			c.outcomes[value] = slices.Repeat([]register{anything}, common.Signature().Results().Len())
		}
		return
	}
	if call.callee == nil || common.IsInvoke() {
		operands = append([]ir.Value{common.Value}, operands...)
	}
	var hands []handover
	for _, operand := range operands {
		hand := c.shapeOf(operand.Type()).hand
		hand.Relayed = hand.Relayed && c.shapeOf(program.Unwrap(operand).Type()).kind == ""
		hands, call.Args = append(hands, hand), append(call.Args, c.value(operand))
	}
	call.Site = c.siteOf(instr, hands...)
	if value := instr.Value(); value != nil {
		call.Site.Results = c.outcome(value)
	}
	c.do(call)
}

// outcome returns the registers for the results of a call.
func (c *compiler) outcome(call *ir.Call) []register {
	if c.outcomes[call] == nil {
		for range call.Call.Signature().Results().Len() {
			c.outcomes[call] = append(c.outcomes[call], c.fresh())
		}
	}
	return c.outcomes[call]
}

// value returns the register that holds v.
func (c *compiler) value(v ir.Value) register {
	r, ok := c.values[v]
	if !ok {
		if shape := c.shapeOf(v.Type()); shape.ignored || shape.kind != "" {
			r = c.refine(v.Type(), nothing)
		} else {
			r = c.refine(v.Type(), c.compute(v))
		}
		c.values[v] = r
	}
	return r
}

// refine returns r, unless the type says more.
func (c *compiler) refine(t types.Type, r register) register {
	switch shape := c.shapeOf(t); {
	case shape.kind != "":
		return c.emit(op{Code: opTyped, Typ: typeRef{Name: shape.kind}})
	case shape.ignored:
		return anything
	}
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if _, ok := t.(*types.TypeParam); ok {
		return c.emit(op{Code: opTyped, Typ: c.refTo(t), Args: []register{r}, OnlyKinds: true})
	}
	return r
}

func (c *compiler) compute(v ir.Value) register {
	switch v := v.(type) {
	case *ir.Const:
		if c.shapeOf(v.Type()).compound {
			return c.allocate(v.Type())
		} else if v.Value == nil {
			return nothing
		}
		return c.emit(op{Code: opText, Name: textOf(v)})
	case *ir.AggregateConst:
		return c.composite(v.Type(), v.Values)
	case *ir.Global:
		return c.emit(op{Code: opGlobal, Name: kube.DeclaredName(v.Object()), Foreign: !c.isOwn(v.Object())})
	case *ir.FreeVar:
		return c.emit(op{Code: opLoad, Args: []register{c.part(ownClosure, strconv.Itoa(slices.Index(c.source.FreeVars, v)), "")}, Class: captured(v)})
	case *ir.Function:
		return c.closure(v, nil)
	case *ir.MakeClosure:
		return c.closure(v.Fn.(*ir.Function), v.Bindings)
	case *ir.Alloc, *ir.MakeMap, *ir.MakeSlice, *ir.MakeChan:
		return c.allocate(v.Type())
	case *ir.CompositeValue:
		return c.composite(v.Type(), v.Values)
	case *ir.Phi:
		return c.phi(v)
	case *ir.Call:
		return c.result(v)
	case *ir.Extract:
		return c.extract(v)
	case *ir.BinOp:
		if v.Op == token.ADD {
			return c.emit(op{Code: opJoin, Args: []register{c.value(v.X), c.value(v.Y)}})
		}
	case *ir.MakeInterface:
		if typ := c.refTo(v.X.Type()); (typ.Name != "" || typ.Param > 0) && c.shapeOf(v.X.Type()).kind == "" {
			return c.emit(op{Code: opTyped, Typ: typ, Args: []register{c.value(v.X)}})
		}
		return c.value(v.X)
	case *ir.ChangeType:
		if typ := c.refTo(v.X.Type()); typ.Param > 0 && types.IsInterface(v.Type()) {
			return c.emit(op{Code: opTyped, Typ: typ, Args: []register{c.value(v.X)}})
		}
		return c.value(v.X)
	case *ir.ChangeInterface, *ir.Convert, *ir.MultiConvert, *ir.Slice:
		return c.value(*v.(ir.Instruction).Operands(nil)[0])
	case *ir.TypeAssert:
		return c.assert(c.value(v.X), v.AssertedType, false)
	case *ir.FieldAddr:
		return c.field(v.X, v.Field)
	case *ir.Field:
		return c.load(c.field(v.X, v.Field), c.fieldClass(v.X.Type(), v.Field), v.Type())
	case *ir.IndexAddr:
		return c.part(c.value(v.X), elements, c.wholeClass(v.X.Type()))
	case *ir.Load:
		return c.load(c.value(v.X), c.classAt(v.X, v.Type()), v.Type())
	case *ir.Index:
		return c.load(c.part(c.value(v.X), elements, c.wholeClass(v.X.Type())), c.shapeOf(v.Type()).class, v.Type())
	case *ir.MapLookup:
		if !isTree(v.X.Type()) {
			return c.entry(c.value(v.X), elements, v.Type())
		}
	case *ir.Recv:
		return c.entry(c.value(v.Chan), elements, v.Type())
	}
	return anything
}

func textOf(c *ir.Const) string {
	if c.Value == nil {
		return ""
	}
	if c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value)
	}
	return c.Value.String()
}

func (c *compiler) allocate(t types.Type) register {
	made := c.emit(op{Code: opNew, Name: kube.Name(typeName(t))})
	if kube.HoldsAnyKind(t) && !kube.IsObject(t) { // the items of a list are of its kind
		for _, part := range []string{"Items", elements} {
			c.Ops = append(c.Ops, &op{Code: opStore, Class: wiring, Args: []register{c.part(made, part, ""), made}})
		}
	}
	return made
}

func (c *compiler) composite(t types.Type, values []ir.Value) register {
	made := c.allocate(t)
	for i, element := range values {
		if isZero(element) || !c.carries(element) {
			continue
		}
		part, class := elements, c.shapeOf(element.Type()).class
		if field := program.FieldOf(t, i); field != nil {
			part, class = field.Name(), c.fieldClass(t, i)
		}
		value := c.value(element)
		c.Ops = append(c.Ops, &op{Code: opStore, Class: class, Name: c.shapeOf(element.Type()).hand.Class, Args: []register{c.part(made, part, ""), value}})
	}
	return made
}

func isZero(v ir.Value) bool {
	zero, ok := v.(*ir.Const)
	return ok && (textOf(zero) == "" || textOf(zero) == "false" || textOf(zero) == "0")
}

func (c *compiler) closure(fn *ir.Function, bindings []ir.Value) register {
	to := &callee{}
	if fn.Parent() == nil {
		to = c.functionOf(fn)
	} else {
		to.Closure = len(c.Functions) + 1
		c.compile(fn)
	}
	made := c.emit(op{Code: opFunction, callee: to})
	for i, binding := range bindings {
		class := captured(fn.FreeVars[i])
		if to.Bound {
			class = wiring
		}
		value := c.value(binding)
		c.Ops = append(c.Ops, &op{Code: opStore, Class: class, Args: []register{c.part(made, strconv.Itoa(i), ""), value}})
	}
	return made
}

func captured(v *ir.FreeVar) string { return v.Parent().String() + " " + v.Name() }

func (c *compiler) phi(v *ir.Phi) register {
	r := c.fresh()
	c.values[v] = r
	for i, edge := range v.Edges {
		from := v.Block().Preds[i]
		c.Loops = c.Loops || v.Block().Dominates(from)
		value := c.value(edge)
		c.Ops = append(c.Ops, &op{Code: opCopy, To: r, Args: []register{value}, When: c.guard(from)})
	}
	return r
}

func (c *compiler) result(call *ir.Call) register {
	builtin, ok := call.Call.Value.(*ir.Builtin)
	switch {
	case !ok:
		return c.outcome(call)[0]
	case builtin.Name() != "append":
		return anything
	}
	return c.emit(op{Code: opCopy, Args: []register{c.value(call.Call.Args[0]), c.value(call.Call.Args[1])}})
}

func (c *compiler) extract(v *ir.Extract) register {
	switch tuple := v.Tuple.(type) {
	case *ir.Call:
		return c.outcome(tuple)[v.Index]
	case *ir.TypeSwitch:
		if v.Index > len(tuple.Conds) {
			return c.value(tuple.Tag)
		}
		return c.assert(c.value(tuple.Tag), tuple.Conds[v.Index-1], false)
	case *ir.Next:
		if !tuple.IsString && !isTree(tuple.Iter.(*ir.Range).X.Type()) && (v.Index == 2 || !c.shapeOf(v.Type()).basic) {
			return c.entry(c.value(tuple.Iter.(*ir.Range).X), []string{1: keys, 2: elements}[v.Index], v.Type())
		}
	case *ir.TypeAssert:
		if v.Index == 0 {
			return c.assert(c.value(tuple.X), tuple.AssertedType, false)
		}
	case *ir.MapLookup:
		if v.Index == 0 && !isTree(tuple.X.Type()) {
			return c.entry(c.value(tuple.X), elements, v.Type())
		}
	}
	return anything
}

func (c *compiler) assert(x register, t types.Type, negated bool) register {
	test := op{Code: opAssert, Args: []register{x}, Negated: negated}
	if _, isParam := t.(*types.TypeParam); !isParam && types.IsInterface(t) {
		test.ToInterface, test.Methods = true, methodNames(t.Underlying().(*types.Interface))
		test.OfObjects = !c.isOwn(typeName(t)) && kube.IsObjectLike(t)
	} else {
		test.Typ = c.refTo(t)
	}
	return c.emit(test)
}

func (c *compiler) part(x register, name, class string) register {
	if x == anything || x == nothing {
		return x
	}
	return c.emit(op{Code: opPart, Args: []register{x}, Name: name, Class: class})
}

func (c *compiler) field(x ir.Value, i int) register {
	field := program.FieldOf(x.Type(), i)
	if field == nil {
		return anything
	}
	return c.part(c.value(x), field.Name(), c.wholeClass(x.Type()))
}

func (c *compiler) load(addr register, class string, t types.Type) register {
	if addr == anything || c.shapeOf(t).compound {
		return addr
	}
	return c.emit(op{Code: opLoad, Args: []register{addr}, Class: class, Basic: c.shapeOf(t).basic})
}

func (c *compiler) entry(container register, part string, t types.Type) register {
	return c.load(c.part(container, part, ""), c.shapeOf(t).class, t)
}

// wholeClass returns the class of the stores that copy a whole struct or array, which t is or points to.
func (c *compiler) wholeClass(t types.Type) string {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return c.classOfCopy(t)
}

func (c *compiler) classOfCopy(t types.Type) string {
	if array, ok := t.Underlying().(*types.Array); ok {
		return c.shapeOf(array.Elem()).class // a slice of it loads just that
	}
	if kube.IsWiring(t) {
		return wiring
	}
	return c.shapeOf(t).class
}

func (c *compiler) fieldClass(holder types.Type, i int) string {
	field := program.FieldOf(holder, i)
	switch {
	case field == nil:
		return anyClass
	case kube.IsWiring(holder):
		return wiring
	case c.shapeOf(field.Type()).compound:
		return c.classOfCopy(field.Type())
	}
	return c.wholeClass(holder) + "." + field.Name()
}

// classAt returns the class of an access to a value of type t at addr.
func (c *compiler) classAt(addr ir.Value, t types.Type) string {
	shape := c.shapeOf(t)
	if shape.compound {
		return c.classOfCopy(t)
	}
	switch addr := addr.(type) {
	case *ir.FieldAddr:
		return c.fieldClass(addr.X.Type(), addr.Field)
	case *ir.Global:
		return addr.String()
	case *ir.Alloc, *ir.FreeVar:
		if shape.basic { // or else one string that matters would bring in all that closures share
			top := c.source
			for top.Parent() != nil {
				top = top.Parent()
			}
			return top.String()
		}
	}
	return shape.class
}
