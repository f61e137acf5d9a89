package staleguard

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

// modified is the API server's own wording.
const modified = `"the object has been modified; please apply your changes to the latest version and try again"`

// text returns the statements of the guard, or "" if they cannot be written.
func (g *guard) text() string {
	request, fetch := g.request()
	if request.text == "" || g.Kind == admission.Responder && !g.canRespond() {
		return ""
	}
	var isUpdate string
	if fetch != "" || !g.SeesOnlyUpdates(g.block) {
		isUpdate = fmt.Sprintf("%s.Operation == %sUpdate", request.text, g.qualifier(request.api))
	}
	const above = "// Answer a stale update with 409, so that its client reads the object again and retries."
	rv := g.FreshName(g.pos, "rv", "version")
	var decode, storedVersion string
	if g.stored.Var != nil {
		storedVersion = versionOf(g.stored.Var)
	} else {
		name := g.FreshName(g.pos, "old", "stored")
		storedVersion, decode = name+".ResourceVersion", lines(
			fmt.Sprintf("var %s %sPartialObjectMetadata", name, g.meta()),
			fmt.Sprintf("if err := %sUnmarshal(%s.OldObject.Raw, &%s); err != nil {", g.importOf("json", "encoding/json", kube.JSONPath), request.text, name),
			"return "+g.badRequest(request), "}")
	}
	body := lines(decode,
		fmt.Sprintf(`if %[1]s := %[2]s; %[1]s != "" && %[1]s != "0" && %[1]s != %[3]s {`, rv, versionOf(g.object.Var), storedVersion),
		"return "+g.conflict(request), "}")
	if isUpdate == "" {
		return lines(above, body)
	}
	return lines(above, "if "+fetch+isUpdate+" {", body, "}")
}

func versionOf(object *types.Var) string {
	if field, _, _ := types.LookupFieldOrMethod(object.Type(), true, nil, "ResourceVersion"); is.A[*types.Var](field) {
		return object.Name() + ".ResourceVersion"
	}
	return object.Name() + ".GetResourceVersion()"
}

// A request is an expression for the AdmissionRequest.
type request struct {
	text string
	api  string // the import path of its version
}

// request returns the request that is in scope. A defaulter may have to fetch it, by the start of a condition.
func (g *guard) request() (r request, fetch string) {
	var ctx types.Object
	for scope := g.Scope(g.pos); scope != g.Func.Package.Types.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			switch v, _ := g.Lookup(name, g.pos).(*types.Var); {
			case v == nil || v.Parent() != scope:
			case kube.IsContext(v.Type()):
				ctx = v
			case kube.IsReview(v.Type()) && !edit.DeclaredIn(v, g.body): // else the handler builds it for its answer
				return request{name + ".Request", kube.PathOf(kube.Named(v.Type()))}, ""
			case kube.IsRequest(v.Type()) && !kube.IsReview(v.Type()):
				operation, _, _ := types.LookupFieldOrMethod(v.Type(), true, nil, "Operation")
				return request{name, kube.PathOf(operation)}, ""
			}
		}
	}
	if ctx == nil || g.Kind != admission.Defaulter || !g.Declares(kube.AdmissionPath, "RequestFromContext") {
		return request{}, ""
	}
	name := g.FreshName(g.pos, "req", "request")
	return request{name, kube.ReviewPath}, fmt.Sprintf("%s, err := %sRequestFromContext(%s); err == nil && ", name, g.Import(g.pos, kube.AdmissionPath), ctx.Name())
}

// canRespond reports whether the handler returns a response that a literal can build, and perhaps an error.
func (g *guard) canRespond() bool {
	results := g.Func.IR.Signature.Results()
	t := results.At(0).Type()
	return (kube.IsRawResponse(t) || kube.Is(t, kube.AdmissionPath, "Response")) && (results.Len() == 1 || results.Len() == 2 && kube.IsError(results.At(1).Type()))
}

func (g *guard) conflict(r request) string {
	if g.Kind == admission.Defaulter {
		return fmt.Sprintf("%sNewConflict(%sGroupResource{Group: %[3]s.Resource.Group, Resource: %[3]s.Resource.Resource}, %[3]s.Name,\n%sNew(%s))",
			g.Import(g.pos, kube.ErrorsPath, "apierrors", "k8serrors"), g.Import(g.pos, kube.SchemaPath), r.text,
			g.importOf("errors", "errors", "github.com/pkg/errors"), modified)
	}
	return g.denial(r, fmt.Sprintf("\nCode: %sStatusConflict,\nReason: %sStatusReasonConflict,\nMessage: %s,\n", g.Import(g.pos, "net/http"), g.meta(), modified))
}

func (g *guard) badRequest(r request) string {
	results := g.Func.IR.Signature.Results()
	wrapped := func() string { return g.Import(g.pos, "fmt") + `Errorf("decoding the old object: %w", err)` }
	switch t := results.At(0).Type(); {
	case g.Kind == admission.Defaulter:
		return wrapped()
	case results.Len() == 2 && is.A[*types.Pointer](t):
		return "nil, " + wrapped()
	case results.Len() == 1 && !kube.IsRawResponse(t) && !is.A[*types.Pointer](t):
		return fmt.Sprintf("%sErrored(%sStatusBadRequest, err)", g.Import(g.pos, kube.AdmissionPath), g.Import(g.pos, "net/http"))
	}
	return g.denial(r, fmt.Sprintf("Code: %sStatusBadRequest, Message: err.Error()", g.Import(g.pos, "net/http")))
}

// denial returns the results that deny with a status. The error is nil, because wrappers turn an error into 400.
func (g *guard) denial(r request, status string) string {
	results := g.Func.IR.Signature.Results()
	name, address := g.responseType()
	status = fmt.Sprintf("Result: &%sStatus{%s}", g.meta(), status)
	// controller-runtime copies the UID into the response; a raw handler's wrapper may not.
	response := fmt.Sprintf("%s%s{UID: %s.UID, %s}", address, name, r.text, status)
	if !kube.IsRawResponse(results.At(0).Type()) {
		response = fmt.Sprintf("%s%s{AdmissionResponse: %sAdmissionResponse{%s}}", address, name, g.qualifier(r.api), status)
	}
	if results.Len() == 2 {
		return response + ", nil"
	}
	return response
}

// responseType spells the handler's first result as its signature does, unless that name is hidden.
func (g *guard) responseType() (name, address string) {
	expr := g.signature.Results.List[0].Type
	if pointer, ok := expr.(*ast.StarExpr); ok {
		expr, address = pointer.X, "&"
	}
	if g.MeansTheSameAt(expr, g.pos) {
		return g.Text(expr), address
	}
	return g.TypeName(g.pos, g.Info.TypeOf(expr)), address
}

func (g *guard) meta() string { return g.Import(g.pos, kube.MetaPath, "metav1") }

func (g *guard) qualifier(api string) string { return g.Import(g.pos, api, kube.ReviewAlias(api)) }

// importOf returns the qualifier of a package of the standard library, or of the stand-in for it that the file has.
func (g *guard) importOf(name, standard, standIn string) string {
	if slices.ContainsFunc(g.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := g.Info.PkgNameOf(spec)
		return imported != nil && imported.Imported().Path() == standIn
	}) {
		return g.Import(g.pos, standIn)
	}
	return g.Import(g.pos, standard, name, "std"+name)
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}
