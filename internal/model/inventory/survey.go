package inventory

import (
	"go/constant"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Analyzer is the survey that [Binaries] needs.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlvetinventory",
	Doc:        "note how clients and kinds flow through a package",
	Requires:   []*analysis.Analyzer{engine.Analyzer},
	ResultType: reflect.TypeFor[*survey](),
	Run: func(pass *analysis.Pass) (any, error) {
		return surveyOf(pass.ResultOf[engine.Analyzer].(*program.Package)), nil
	},
}

// A surveyor holds what the functions of a package share while they are compiled.
type surveyor struct {
	*survey
	pkg       *program.Package
	shapes    map[types.Type]*shape
	described map[calleeKey]*callee
	named     map[string]*namedType
}

func surveyOf(pkg *program.Package) *survey {
	s := &surveyor{&survey{}, pkg, map[types.Type]*shape{}, map[calleeKey]*callee{}, map[string]*namedType{}}
	if pkg.Initializer == nil {
		return s.survey
	}
	s.compile(pkg.Initializer).Starts = true
	for _, name := range pkg.Types.Scope().Names() {
		if declared, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName); ok && !s.pkg.InTestFile(declared.Pos()) {
			s.noteKind(declared.Type())
		}
	}
	for _, f := range pkg.Funcs {
		if f.IR.Parent() != nil || s.pkg.InTestFile(f.IR.Pos()) {
			continue
		}
		compiled := s.compile(f.IR)
		switch {
		case strings.HasPrefix(f.IR.Name(), "init#"):
			compiled.Starts = true
		case f.Object() != nil:
			compiled.Name = kube.Name(f.Object())
			compiled.IsMain = compiled.Name == pkg.Types.Path()+".main"
		}
	}
	s.disconnect()
	return s.survey
}

// disconnect is the reverse of [survey.connect].
func (s *surveyor) disconnect() {
	numbers := map[*callee]int{}
	for _, fn := range s.Functions {
		for _, o := range fn.Ops {
			if o.callee != nil && numbers[o.callee] == 0 {
				s.Callees = append(s.Callees, o.callee)
				numbers[o.callee] = len(s.Callees)
			}
			o.Target, o.callee = numbers[o.callee], nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.named)) {
		s.Types = append(s.Types, s.named[name])
	}
}

func (s *surveyor) isOwn(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && s.pkg.IsOwn(obj.Pkg())
}

// A shape is what matters of a type.
type shape struct {
	ignored  bool // its values are not followed
	basic    bool
	compound bool   // a struct or an array, whose value is taken for its address
	kind     string // the name of the kind that it is or points to
	class    string
	hand     handover
}

func (s *surveyor) shapeOf(t types.Type) *shape {
	if known := s.shapes[t]; known != nil {
		return known
	}
	sh := &shape{class: types.TypeString(types.Unalias(t), nil)}
	s.shapes[t] = sh
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		sh.class, sh.hand.Relayed = anyClass, true
		return sh
	}
	if sh.kind = s.noteKind(t); sh.kind != "" {
		return sh
	}
	sh.ignored = kube.IsPlainData(t)
	sh.hand.Relayed = kube.IsObjectLike(t)
	switch u := t.Underlying().(type) {
	case *types.Basic:
		sh.basic, sh.hand.Basic = true, true
		sh.ignored = sh.ignored || u.Info()&(types.IsString|types.IsBoolean) == 0 && !s.isOwn(typeName(t))
	case *types.Struct:
		if sh.compound = true; kube.Named(t) != nil {
			sh.class = kube.Name(kube.Named(t))
		}
	case *types.Array:
		sh.compound, sh.ignored = true, s.shapeOf(u.Elem()).ignored
	case *types.Signature:
		sh.hand.Calls = true
	case *types.Interface:
		if !sh.ignored && !u.Empty() && !kube.IsClientOrObject(t) {
			sh.hand = handover{Calls: true, Methods: methodNames(u)}
		}
	case *types.Slice:
		element := s.shapeOf(u.Elem())
		sh.ignored, sh.hand = element.ignored, handover{Each: element.hand.Calls, Methods: element.hand.Methods, Class: element.class}
	case *types.Map:
		element := s.shapeOf(u.Elem())
		sh.ignored = element.ignored && s.shapeOf(u.Key()).ignored || element.basic && s.shapeOf(u.Key()).basic
	}
	return sh
}

// anyClass is the class of a type parameter.
const anyClass = "?"

func typeName(t types.Type) types.Object {
	if name := kube.Named(t); name != nil {
		return name
	}
	return nil
}

func methodNames(t *types.Interface) (names []string) {
	for m := range t.Methods() {
		names = append(names, m.Name())
	}
	return names
}

// noteKind returns the name of t if it is a kind, a list or an apply configuration, or a pointer to one.
func (s *surveyor) noteKind(t types.Type) string {
	obj := kube.Named(t)
	if obj == nil || obj.Pkg() == nil || kube.HoldsAnyKind(t) {
		return ""
	}
	name := kube.Name(obj)
	if known := s.named[name]; known != nil && known.Kind != nil {
		return name
	}
	kind := &declaredKind{Path: obj.Pkg().Path(), Name: obj.Name(), Own: s.isOwn(obj)}
	if item := kube.ItemOf(t); item != nil {
		kind.Item = s.noteKind(item)
	} else if applied := kube.AppliedKind(t); applied != "" {
		kind.Name, kind.Applied = applied, true
	} else if !kube.IsObject(t) {
		return ""
	}
	if group, ok := obj.Pkg().Scope().Lookup("GroupName").(*types.Const); ok && group.Val().Kind() == constant.String {
		kind.GroupName = constant.StringVal(group.Val())
	}
	s.named[name] = &namedType{Name: name, Own: kind.Own, Kind: kind}
	if kind.Own {
		s.named[name].MethodList = s.methodsOf(obj)
	}
	return name
}

// refTo returns t, or what it points to, if values are to be marked with it.
func (s *surveyor) refTo(t types.Type) typeRef {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return typeRef{Param: t.Index() + 1}
	case *types.Named:
		if kind := s.shapeOf(t).kind; kind != "" {
			return typeRef{Name: kind}
		}
		if obj := t.Origin().Obj(); s.isOwn(obj) && !types.IsInterface(t) {
			name := kube.Name(obj)
			if s.named[name] == nil {
				s.named[name] = &namedType{Name: name, Own: true}
				s.named[name].MethodList = s.methodsOf(obj)
			}
			return typeRef{Name: name, Args: s.typeArgsOf(t)}
		}
	}
	return typeRef{}
}

func (s *surveyor) typeArgsOf(t types.Type) (refs []typeRef) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		for arg := range named.TypeArgs().Types() {
			refs = append(refs, s.refTo(arg))
		}
	}
	return refs
}

func (s *surveyor) methodsOf(obj *types.TypeName) (methods []method) {
	for selection := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
		m := method{Short: selection.Obj().Name()}
		holder, path := obj.Type(), selection.Index()
		for _, i := range path[:len(path)-1] {
			field := program.FieldOf(holder, i)
			holder = field.Type()
			m.Via = append(m.Via, embedding{field.Name(), program.IsReference(holder)})
		}
		if !types.IsInterface(holder) {
			m.Name, m.TypeArgs = kube.Name(selection.Obj()), s.typeArgsOf(holder)
		}
		methods = append(methods, m)
	}
	return methods
}

type calleeKey struct {
	fn   types.Object
	recv types.Type
}

// calleeOf describes a function, a method with the type of its operand, or a dependency's variable that holds a function.
func (s *surveyor) calleeOf(fn types.Object, recv types.Type) *callee {
	key := calleeKey{fn, recv}
	if known := s.described[key]; known != nil {
		return known
	}
	c := &callee{Name: kube.DeclaredName(fn), Short: fn.Name(), Admits: kube.AdmitsByMethods(fn)}
	s.described[key] = c
	if fn.Pkg() == nil {
		return c
	}
	sig := fn.Type().Underlying().(*types.Signature)
	if recv != nil {
		c.TypeArgs = s.typeArgsOf(recv)
		if methods, ok := recv.Underlying().(*types.Interface); ok {
			if c.Dynamic = true; s.isOwn(fn) {
				c.Siblings = methodNames(methods)
			}
		}
	}
	var kind types.Type
	if c.Request, kind = kube.RequestOf(fn, sig, recv); kind != nil {
		c.Kind = s.shapeOf(kind).kind
	}
	c.Making, c.Wires = kube.MakingOf(fn, sig, recv), kube.Wires(fn, sig, recv)
	c.Lends = c.Request.Channel == 0 && kube.MayRequestUnseen(fn, sig, c.Making)
	c.Leases = c.Making.Product == kube.Manager && kube.ElectsByLease(sig)
	c.Idle = !s.isOwn(fn) && !c.Dynamic && !c.isNoted() && c.Making.Product == 0 && !s.matters(sig.Results()) &&
		!slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool {
			hand := s.shapeOf(p.Type()).hand
			return hand.Calls || hand.Each || s.shapeOf(p.Type()).class == anyClass
		})
	return c
}

func (s *surveyor) matters(results *types.Tuple) bool {
	return slices.ContainsFunc(slices.Collect(results.Variables()), func(v *types.Var) bool {
		shape := s.shapeOf(v.Type())
		return !shape.ignored && !shape.basic && shape.kind == ""
	})
}

// functionOf describes a declared function, or the instance, thunk or method value of one.
func (s *surveyor) functionOf(fn *ir.Function) *callee {
	obj, ok := fn.Object().(*types.Func)
	if !ok {
		return &callee{}
	}
	var recv types.Type
	switch {
	case len(fn.FreeVars) > 0:
		recv = fn.FreeVars[0].Type()
	case obj.Signature().Recv() != nil:
		recv = obj.Signature().Recv().Type()
	}
	c := s.calleeOf(obj, recv)
	if len(fn.FreeVars) == 0 && (recv != nil || len(fn.TypeArgs()) == 0) {
		return c
	}
	special := *c
	if special.Bound = len(fn.FreeVars) > 0; recv == nil {
		for _, arg := range fn.TypeArgs() {
			special.TypeArgs = append(special.TypeArgs, s.refTo(arg))
		}
	}
	return &special
}
