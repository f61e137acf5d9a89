package webhookroundtrip

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix passes the request through the type of the changed object. It decodes anew,
// so it holds whatever the handler has done to its own object since.
//
//	var sent corev1.Pod
//	if err := json.Unmarshal(req.Object.Raw, &sent); err != nil { return … }
//	original, err := json.Marshal(&sent)
//	if err != nil { return … }
//	return admission.PatchResponseFromRaw(original, mutated)
func fix(diff *program.Call) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		if diff == nil || !kube.MakesDiff(diff.Callee) || len(diff.Syntax().Args) != 2 {
			return "", errors.New("the patch is made by a helper in another package")
		}
		call := diff.Syntax()
		raw := call.Args[0]
		var marshal *program.Call
		if encoded, ok := diff.Args[1].(*ir.Extract); ok {
			marshal = diff.In.CallOf(encoded.Tuple)
		}
		if marshal == nil || kube.Name(marshal.Callee) != "encoding/json.Marshal" || !kube.IsBuiltIn(program.Unwrap(marshal.Args[0]).Type()) {
			return "", errors.New("the object is not marshalled here, by encoding/json and under its own type")
		}
		checked, ok := w.CheckedCall(marshal.Syntax())
		if !ok || !w.OnlyReturns(checked.Check.Body.List) {
			return "", w.Refuse(marshal.Syntax(), "is not followed by a plain return of its error, which the fix could repeat")
		}
		stmt, _ := w.Statement(call)
		onFailure, at := edit.Last(checked.Check.Body.List), rewrite.Before(stmt)
		if w.Next(rewrite.After(checked.Check)) == stmt {
			at = rewrite.After(checked.Check)
		}
		pos := stmt.Pos()
		switch {
		case !edit.IsPlace(raw) || !w.MeansTheSameAt(raw, pos) || !w.MeansTheSameAt(onFailure, pos):
			return "", w.Refuse(raw, "cannot be decoded before this statement")
		case !is.A[*ast.ReturnStmt](stmt) && (!is.A[*ast.AssignStmt](stmt) || w.Scope(pos) != checked.Err.Parent()): // the new error would hide it
			return "", w.Refuse(stmt, "is neither a return, nor an assignment beside the call of Marshal")
		}
		sent, original := w.FreshName(pos, "sent", "decoded"), w.FreshName(pos, "original", "unchanged")
		statements := fmt.Sprintf(`// Pass the request through the same type, so that the patch leaves alone the fields which that type lacks.
var %[1]s %[2]s
if %[3]s := %[4]sUnmarshal(%[5]s, &%[1]s); %[3]s != nil {
%[6]s
}
%[7]s, %[3]s := %[4]sMarshal(&%[1]s)
if %[3]s != nil {
%[6]s
}`, sent, w.TypeName(pos, kube.Named(program.Unwrap(marshal.Args[0]).Type()).Type()), checked.Err.Name(), w.Import(pos, "encoding/json"), w.Text(raw), w.Text(onFailure), original)
		return "Marshal both sides of the patch. If the handler moves the entries of a list, their unknown fields stay at the old index.",
			cmp.Or(w.AddExit(at, statements), w.Replace(call, edit.Replacing(raw, original)))
	}
}
