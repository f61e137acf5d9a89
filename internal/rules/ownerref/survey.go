package ownerref

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// references notes what the inventory leaves out, as it does not look inside objects.
var references = &analysis.Analyzer{
	Name:       "ctrlvetreferences",
	Doc:        "note the owner references that a package spells out, and which kinds get them",
	Requires:   []*analysis.Analyzer{engine.Analyzer},
	ResultType: reflect.TypeFor[*survey](),
	Run: func(pass *analysis.Pass) (any, error) {
		s := surveyor{&survey{}, pass.ResultOf[engine.Analyzer].(*program.Package)}
		for _, f := range s.pkg.Funcs {
			if !s.pkg.InTestFile(f.Syntax().Pos()) {
				s.noteFunc(f.IR)
			}
		}
		return s.survey, nil
	},
}

// In a survey, kinds are named as by [inventory.Kind.Type], and "" is any kind.
type survey struct {
	References  []reference
	Attachments []attachment
	Producers   []producer
	SetsKind    []string // the kinds whose TypeMeta the code fills
	Amends      bool     // it assigns the Controller field of a reference
	Links       []link
}

type reference struct {
	Span           project.Span
	Owner          string
	Role           role
	CopiesTypeMeta bool
}

// A flow says which references a value may hold.
type flow struct {
	Made    []reference
	Calls   []string // the functions that return some
	Unknown bool
}

// An attachment gives references to an object.
type attachment struct {
	Span  project.Span
	Child string
	Flow  flow
}

// A producer is a function that returns references.
type producer struct {
	Name string
	Flow flow
}

// A link is a call of For or Owns. Its own span starts with the whole chain, so findings stand at the name of the method.
type link struct{ Call, Name project.Span }

func (s *survey) setsKindOf(kind string) bool {
	return slices.Contains(s.SetsKind, kind) || slices.Contains(s.SetsKind, "")
}

type surveyor struct {
	*survey
	pkg *program.Package
}

func (s surveyor) noteFunc(fn *ir.Function) {
	var returned []ir.Value
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			s.note(instr)
			if ret, ok := instr.(*ir.Return); ok && len(ret.Results) > 0 && holdsReferences(ret.Results[0].Type()) {
				returned = append(returned, ret.Results[0])
			}
		}
	}
	if len(returned) > 0 && fn.Object() != nil {
		s.Producers = append(s.Producers, producer{kube.Name(fn.Object()), s.flowOf("", returned...)})
	}
}

func holdsReferences(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	return kube.IsOwnerReference(t) || ok && kube.IsOwnerReference(list.Elem())
}

func (s surveyor) note(instr ir.Instruction) {
	if made, ok := s.referenceAt(instr); ok {
		s.References = append(s.References, made)
	}
	switch instr := instr.(type) {
	case *ir.CompositeValue:
		if kube.IsMetadata(instr.Type()) {
			s.attach(instr, wearerOf(instr), program.FieldValue(instr, "OwnerReferences"))
		} else if kube.IsTypedObject(instr.Type()) && !isBlank(program.FieldValue(instr, kube.TypeMeta)) {
			s.setKind(kindName(instr))
		}
	case *ir.Store:
		field, ok := instr.Addr.(*ir.FieldAddr)
		switch name := fieldName(instr.Addr); {
		case !ok:
		case name == "OwnerReferences" && kube.IsMetadata(field.X.Type()):
			s.attach(instr, kindName(field), instr.Val)
		case name == "Controller" && kube.IsOwnerReference(field.X.Type()):
			s.Amends = true
		case name == kube.TypeMeta || kube.Is(field.X.Type(), kube.MetaPath, kube.TypeMeta):
			s.setKind(kindName(field))
		}
	case *ir.Call:
		switch name := methodName(instr); {
		case name == "SetOwnerReferences" && len(instr.Call.Args) > 0:
			s.attach(instr, kindName(receiverOf(instr)), instr.Call.Args[len(instr.Call.Args)-1])
		case name == "SetGroupVersionKind" && !kube.HoldsAnyKind(receiverOf(instr).Type()):
			s.setKind(kindName(receiverOf(instr)))
		case name == "For" || name == "Owns":
			if call, ok := instr.Source().(*ast.CallExpr); ok && is.A[*ast.SelectorExpr](call.Fun) {
				s.Links = append(s.Links, link{s.spanOf(instr), project.SpanOf(s.pkg.Fset, call.Fun.(*ast.SelectorExpr).Sel)})
			}
		}
	}
}

func (s surveyor) spanOf(instr ir.Instruction) project.Span {
	return project.SpanOf(s.pkg.Fset, program.SiteSyntax(instr))
}

func (s surveyor) referenceAt(instr ir.Instruction) (reference, bool) {
	made, ok := referenceAt(instr)
	if !ok {
		return reference{}, false
	}
	return reference{s.spanOf(instr), kindName(made.owner), made.role, made.copiesTypeMeta()}, true
}

func (s surveyor) setKind(kind string) {
	if !slices.Contains(s.SetsKind, kind) {
		s.SetsKind = append(s.SetsKind, kind)
	}
}

// isBlank reports whether a field of a literal is left zero.
func isBlank(v ir.Value) bool {
	if values := program.LiteralValues(v); values != nil {
		return !slices.ContainsFunc(values, func(field ir.Value) bool { return !isBlank(field) })
	}
	return v == nil || is.A[*ir.Const](v) && program.StringOf(v) == ""
}

// wearerOf returns the kind of the object that a literal is the metadata of.
func wearerOf(metadata *ir.CompositeValue) string {
	if users := *metadata.Referrers(); len(users) == 1 {
		switch user := users[0].(type) {
		case *ir.CompositeValue:
			return kindName(user)
		case *ir.Store:
			return kindName(user.Addr)
		}
	}
	return ""
}

func (s surveyor) attach(at ir.Instruction, child string, list ir.Value) {
	if !isBlank(list) {
		s.Attachments = append(s.Attachments, attachment{s.spanOf(at), child, s.flowOf(child, list)})
	}
}

// flowOf follows references back to where they are made. Those that an object of the kind child has already are nothing new.
func (s surveyor) flowOf(child string, values ...ir.Value) (f flow) {
	var todo program.Set[ir.Value]
	for _, v := range values {
		todo.Add(v)
	}
	for i := 0; i < len(todo.List); i++ {
		v := todo.List[i]
		if instr, ok := v.(ir.Instruction); ok {
			if made, ok := s.referenceAt(instr); ok {
				f.Made = append(f.Made, made)
				continue
			}
		}
		sources := sourcesOf(v)
		call, _ := v.(*ir.Call)
		switch {
		case len(sources) > 0 || program.IsNil(v) || child != "" && kindName(v) == child:
		case call != nil && program.NamedCallee(call) != nil:
			f.Calls = append(f.Calls, kube.Name(program.NamedCallee(call)))
		default:
			f.Unknown = true
		}
		for _, source := range sources {
			todo.Add(source)
		}
	}
	return f
}

// sourcesOf returns the values that a reference, a list of them or a variable is put together from.
func sourcesOf(v ir.Value) []ir.Value {
	switch v := v.(type) {
	case *ir.Load:
		return []ir.Value{v.X}
	case *ir.Slice:
		return []ir.Value{v.X}
	case *ir.Phi:
		return v.Edges
	case *ir.CompositeValue:
		return v.Values
	case *ir.Alloc:
		return storedIn(v)
	case *ir.Extract:
		return []ir.Value{v.Tuple}
	case *ir.Call:
		if builtin, ok := v.Call.Value.(*ir.Builtin); ok && builtin.Name() == "append" {
			return v.Call.Args
		}
	}
	return nil
}
