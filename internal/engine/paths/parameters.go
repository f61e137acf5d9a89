package paths

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A ParamCondition says that a function does something only if a parameter, or a field of it, is or is not one of some constants.
// The zero value always holds.
type ParamCondition struct {
	Param     int
	Field     int      // counts from 1; 0 for the parameter itself
	Constants []string // as [AsEquation] spells them
	Equal     bool
}

// Or returns a condition that holds whenever one of the two does.
func (p ParamCondition) Or(q ParamCondition) ParamCondition {
	switch {
	case p.Constants == nil || q.Constants == nil || p.Param != q.Param || p.Field != q.Field || p.Equal != q.Equal:
	case p.Equal:
		p.Constants = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Constants, q.Constants))))
		return p
	case slices.Equal(p.Constants, q.Constants):
		return p
	}
	return ParamCondition{}
}

// ParamConditionOf returns the nearest test of a parameter of f, or of a field of one, that instr depends on.
func ParamConditionOf(f *program.Func, instr ir.Instruction) ParamCondition {
	return Inherited(f, instr.Block(), func(block *ir.BasicBlock, above ParamCondition) ParamCondition {
		when := edgeCondition(f, block.Preds[0], block)
		for _, from := range block.Preds[1:] {
			when = when.Or(edgeCondition(f, from, block))
		}
		// Callers pass constants far more often than literals.
		if when.Constants == nil || when.Field > 0 && above.Constants != nil && (above.Field == 0 || above.Equal && !when.Equal) {
			return above
		}
		return when
	})
}

func edgeCondition(f *program.Func, from, to *ir.BasicBlock) ParamCondition {
	if len(from.Succs) == 1 && len(from.Preds) == 1 {
		from, to = from.Preds[0], from // each constant of a case has a block of its own
	}
	var tested ir.Value
	var when ParamCondition
	switch branch := from.Control().(type) {
	case *ir.If:
		cond, holds := WithoutNot(branch.Cond, from.Succs[0] == to)
		x, constant, equal := AsEquation(cond, holds)
		tested, when = x, ParamCondition{Constants: []string{constant}, Equal: equal}
	case *ir.ConstantSwitch:
		tested, when.Equal = branch.Tag, true
		for i, label := range branch.Conds {
			if from.Succs[i] != to {
				continue
			}
			constant, ok := label.(*ir.Const)
			if !ok {
				return ParamCondition{}
			}
			when.Constants = append(when.Constants, Spell(constant))
		}
	}
	if load, ok := tested.(*ir.Load); ok {
		if field, ok := load.X.(*ir.FieldAddr); ok {
			tested, when.Field = structAt(field.X, field.Field), field.Field+1
		}
	} else if field, ok := tested.(*ir.Field); ok {
		tested, when.Field = field.X, field.Field+1
	}
	return when.about(f, tested)
}

// about returns p as a condition on v, if that is a parameter of f.
func (p ParamCondition) about(f *program.Func, v ir.Value) ParamCondition {
	if param, ok := v.(*ir.Parameter); ok && param.Parent() == f.IR {
		p.Param = slices.Index(f.IR.Params, param)
		return p
	}
	return ParamCondition{}
}

// structAt returns the value that gives the struct in v, or behind it, its i'th field. It is nil if the function also assigns that field.
func structAt(v ir.Value, i int) ir.Value {
	if load, ok := v.(*ir.Load); ok {
		v = load.X
	}
	if v == nil || v.Referrers() == nil {
		return v
	}
	if mayAssignField(v, i, maxFieldHelpers) {
		return nil
	}
	_, isVariable := v.(*ir.Alloc)
	content := v
	for _, user := range *v.Referrers() {
		if store, ok := user.(*ir.Store); ok && store.Addr == v {
			if !isVariable || content != v {
				return nil
			}
			content = store.Val
		}
	}
	return content
}

// maxFieldHelpers is how many calls deep the search for an assignment to a field goes.
const maxFieldHelpers = 2

// mayAssignField reports whether the function of a pointer, or a helper in its package, does more than read the i'th field behind it.
func mayAssignField(pointer ir.Value, i, depth int) bool {
	return slices.ContainsFunc(*pointer.Referrers(), func(user ir.Instruction) bool {
		switch user := user.(type) {
		case *ir.FieldAddr:
			return user.Field == i && slices.ContainsFunc(*user.Referrers(), func(use ir.Instruction) bool {
				_, isRead := use.(*ir.Load)
				return !isRead
			})
		case *ir.Call:
			helper, arg := user.Call.StaticCallee(), slices.Index(user.Call.Args, pointer)
			return depth > 0 && helper != nil && arg >= 0 && arg < len(helper.Params) && mayAssignField(helper.Params[arg], i, depth-1)
		}
		return false
	})
}

// subjectIn returns the argument of a call that p is about. For a field it is the struct, as [structAt] gives it.
func (p ParamCondition) subjectIn(c *program.Call) ir.Value {
	switch {
	case p.Constants == nil || p.Param >= len(c.Args):
		return nil
	case p.Field > 0:
		return structAt(c.Args[p.Param], p.Field-1)
	}
	return c.Args[p.Param]
}

// Above returns the callee's condition as one of the caller, if that passes on its own parameter.
func (p ParamCondition) Above(c *program.Call) ParamCondition { return p.about(c.In, p.subjectIn(c)) }

// RulesOut reports whether the call passes a constant, or a literal that holds one, with which the condition fails.
func RulesOut(c *program.Call, when ParamCondition) bool {
	subject := when.subjectIn(c)
	if when.Field > 0 {
		literal, ok := subject.(*ir.CompositeValue)
		// A field that a literal leaves out may be filled in by a helper.
		if !ok || when.Field > len(literal.Values) || literal.Bitmap.Bit(when.Field-1) == 0 {
			return false
		}
		subject = literal.Values[when.Field-1]
	}
	constant, ok := subject.(*ir.Const)
	return ok && slices.Contains(when.Constants, Spell(constant)) != when.Equal
}
