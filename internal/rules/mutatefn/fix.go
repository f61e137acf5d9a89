package mutatefn

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// fix keeps a copy of the desired state and applies it in the callback:
//
//	desired := cm.DeepCopy()
//	controllerutil.CreateOrUpdate(ctx, c, cm, func() error {
//		cm.Data = desired.Data
//		return nil
//	})
//
// It is withheld for anything but labels and a ConfigMap's data. Assigning a Spec would
// wipe what the server set in it, and a Secret's data may be meant to be generated only once.
func fix(pass *finding.Pass, f *flow.Func, upsert *flow.Event, fields []string) *analysis.SuggestedFix {
	c := f.CallOf(upsert.Instr)
	e := edit.New(pass.Pass, upsert.Instr.Pos())
	if e == nil || !upsert.Direct() || !upsert.Idle || mayExamine(f, upsert) {
		return nil
	}
	object, callback := c.ArgSyntax(c.API.Object), c.ArgSyntax(c.API.Object+1)
	stmt, _ := e.Statement(c.Syntax())
	if stmt == nil || edit.Variable(e.Info, object) == nil || !e.MeansTheSameAt(object, stmt.Pos()) {
		return nil
	}
	kind := e.Info.TypeOf(object)
	if !kube.IsObject(kind) || kube.IsUnstructured(kind) || kube.Method(kind, "DeepCopy") == nil {
		return nil
	}
	name := e.Text(edit.Operand(object))
	desired := e.FreshName(stmt.Pos(), "desired", "desired"+kube.Named(kind).Name())
	var body []string
	for _, field := range fields {
		switch {
		case field == "Labels":
			key, value := e.FreshName(stmt.Pos(), "key", "labelKey"), e.FreshName(stmt.Pos(), "value", "labelValue")
			body = append(body, fmt.Sprintf("if %s.Labels == nil {\n%[1]s.Labels = map[string]string{}\n}\nfor %s, %s := range %s.Labels {\n%[1]s.Labels[%[2]s] = %[3]s\n}",
				name, key, value, desired))
		case kube.IsCore(kind, "ConfigMap"):
			body = append(body, fmt.Sprintf("%s.%s = %s.%[2]s", name, field, desired))
		default:
			return nil
		}
	}
	assignments := strings.Join(body, "\n")
	if literal, ok := callback.(*ast.FuncLit); ok && strings.Contains(e.Text(literal.Body), "\n") {
		e.InsertBefore(literal.Body.List[0], assignments)
	} else if ok {
		e.Replace(literal, e.Format("func() error {\n"+assignments+"\n"+e.Between(literal.Body.Lbrace+1, literal.Body.Rbrace)+"\n}", literal.Pos()))
	} else if e.Info.Types[callback].IsNil() {
		e.Replace(callback, e.Format("func() error {\n"+assignments+"\nreturn nil\n}", callback.Pos()))
	} else {
		return nil
	}
	e.InsertBefore(stmt, desired+" := "+name+".DeepCopy()")
	return e.Fix("Apply the desired state in the callback")
}

// mayExamine reports whether the callback or a helper of it may test the stored object, which would pass once it has the desired state.
func mayExamine(f *flow.Func, upsert *flow.Event) bool {
	c := f.CallOf(upsert.Instr)
	callback := f.Function(c.Args[c.API.Object+1])
	return upsert.Vets || callback != nil && slices.ContainsFunc(callback.Events(upsert.Object), func(e *flow.Event) bool { return !e.Direct() })
}
