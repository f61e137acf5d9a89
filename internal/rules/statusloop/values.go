package statusloop

import (
	"go/token"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A grain says how often a value changes.
type grain uint8

const (
	fixed       grain = iota // never, which matters if another write stores another value
	seconds                  // once a second
	instant                  // always, with the clock
	count                    // always, by counting
	alternation              // twice in each pass
)

// A variation is one reason why a value may differ from the stored one.
type variation struct {
	Grain    grain
	Source   finding.SourcePos // where the clock is read
	Constant string            // of a fixed one
	// Param counts from 1. If it is set, the value varies as that parameter does, but no finer than Grain.
	Param int
	Whole bool // the value is that parameter itself
}

func (k *checker) stored(f *program.Func, store *ir.Store) []variation {
	if sum, ok := store.Val.(*ir.BinOp); ok && sum.Op == token.ADD {
		old, isRead := sum.X.(*ir.Load)
		step, isConstant := sum.Y.(*ir.Const)
		if isRead && isConstant && !paths.IsZero(step) && slices.Equal(memory.Locations(f, old.X), memory.Locations(f, store.Addr)) {
			return []variation{{Grain: count}}
		}
	}
	if c, ok := store.Val.(*ir.Const); ok {
		return []variation{{Constant: paths.Spell(c)}}
	} else if _, ok := store.Val.(*ir.Parameter); ok {
		whole := k.variationsOf(f, store.Val)[0]
		whole.Whole = true
		return []variation{whole}
	}
	return k.variationsOf(f, store.Val)
}

// inCaller puts the arguments of a call in the place of its callee's parameters.
func (k *checker) inCaller(c *program.Call, v variation) []variation {
	if v.Param == 0 {
		return []variation{v}
	} else if v.Param > len(c.Args) || c.Args[v.Param-1] == nil {
		return nil
	} else if constant, ok := c.Args[v.Param-1].(*ir.Const); ok && v.Whole {
		return []variation{{Constant: paths.Spell(constant)}}
	}
	return atMost(v.Grain, k.variationsOf(c.In, c.Args[v.Param-1]))
}

func atMost(limit grain, variations []variation) []variation {
	variations = slices.Clone(variations)
	for i := range variations {
		variations[i].Grain = min(limit, variations[i].Grain)
	}
	return variations
}

// resultOf returns the variations that f's first result has on all paths.
func (k *checker) resultOf(f *program.Func) []variation {
	returns := slices.Collect(f.Returns())
	if len(returns) != 1 || len(returns[0].Results) == 0 || kube.IsError(returns[0].Results[0].Type()) {
		return nil
	}
	return k.variationsOf(f, returns[0].Results[0])
}

// variationsOf returns what makes a value differ on every path. One that is chosen by a branch has none.
func (k *checker) variationsOf(f *program.Func, v ir.Value) []variation {
	known := program.Memo[map[ir.Value][]variation](&f.Memos)
	if *known == nil {
		*known = map[ir.Value][]variation{}
	}
	if _, ok := (*known)[v]; !ok {
		(*known)[v] = nil // for a cycle
		(*known)[v] = k.vary(f, program.Unwrap(v))
	}
	return (*known)[v]
}

func (k *checker) variationsOfAll(f *program.Func, values ...ir.Value) []variation {
	var all program.Set[variation]
	for _, v := range values {
		all.Add(k.variationsOf(f, v)...)
	}
	return all.List
}

func (k *checker) vary(f *program.Func, v ir.Value) []variation {
	switch v := v.(type) {
	case *ir.Parameter:
		return []variation{{Grain: instant, Param: 1 + slices.Index(f.IR.Params, v)}}
	case *ir.CompositeValue:
		if kube.KeepsWholeSeconds(v.Type()) {
			return atMost(seconds, k.variationsOfAll(f, v.Values...))
		}
		return k.variationsOfAll(f, v.Values...)
	case *ir.Slice:
		return k.variationsOfAll(f, program.Elements(v)...)
	case *ir.BinOp:
		if v.Op == token.ADD {
			return k.variationsOfAll(f, v.X, v.Y)
		}
	case *ir.Load:
		if _, isVariable := v.X.(*ir.Alloc); isVariable {
			return k.variationsOf(f, v.X)
		}
	case *ir.Alloc:
		if content := onlyContent(v); content != nil {
			return k.variationsOf(f, content)
		}
	case *ir.Call:
		return k.variationsOfCall(f.CallOf(v))
	}
	return nil
}

// onlyContent returns the one value that is put in a variable, if nothing can change a part of it.
func onlyContent(variable *ir.Alloc) (content ir.Value) {
	for _, user := range *variable.Referrers() {
		switch user := user.(type) {
		case *ir.Load, *ir.CompositeValue, *ir.Return:
		case *ir.Store:
			if user.Addr == variable && content != nil {
				return nil
			} else if user.Addr == variable {
				content = user.Val
			}
		default:
			return nil
		}
	}
	return content
}

func (k *checker) variationsOfCall(c *program.Call) []variation {
	f := c.In
	switch kube.ClockUseOf(c.Callee) {
	case kube.GivesInstant:
		return []variation{{Grain: instant, Source: f.Package.PosOf(c.Instr.Pos())}}
	case kube.GivesSecond:
		return []variation{{Grain: seconds, Source: f.Package.PosOf(c.Instr.Pos())}}
	case kube.KeepsInstant:
		return k.variationsOfAll(f, c.Operands()...)
	case kube.KeepsSecond:
		return atMost(seconds, k.variationsOf(f, c.Args[0]))
	case kube.KeepsByLayout:
		if layout := program.StringOf(c.Args[1]); strings.Contains(layout, "05.") {
			return k.variationsOf(f, c.Args[0])
		} else if strings.Contains(layout, "05") {
			return atMost(seconds, k.variationsOf(f, c.Args[0]))
		}
		return nil
	}
	if c.Builtin == "append" {
		return k.variationsOfAll(f, c.Variadic()...)
	}
	var all program.Set[variation]
	for _, v := range k.digests.OfCall(c).Result {
		all.Add(k.inCaller(c, v)...)
	}
	return all.List
}
