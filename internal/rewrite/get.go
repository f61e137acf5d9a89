package rewrite

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Get describes a call that reads an object again. Its strings are expressions.
type Get struct {
	Reader        string
	ReaderType    types.Type
	Context       string // empty if there is none at hand
	Kind          types.Type
	Of, OfPointer string // the object that gives the name, fit for a selector and as a pointer
	At            token.Pos
}

var errNoGet = errors.New("the client has no Get that the fix knows how to call")

// SpellGet returns the call. It fills the object that into points to if the client is controller-runtime's, and else returns one.
func (w *Rewriter) SpellGet(g Get, into string) (call string, fills bool, err error) {
	get, ok := kube.ReadMethod(g.ReaderType, "Get")
	if !ok {
		return "", false, errNoGet
	}
	name, namespace := g.Of+".Name", g.Of+".Namespace"
	if kube.IsUnstructured(g.Kind) || types.IsInterface(g.Kind) {
		name, namespace = g.Of+".GetName()", g.Of+".GetNamespace()"
	}
	sig := get.Signature()
	params := slices.Collect(sig.Params().Variables())
	if sig.Variadic() {
		params = params[:len(params)-1]
	}
	var args []string
	for _, param := range params {
		switch t := param.Type(); {
		case kube.IsContext(t) && g.Context != "":
			args = append(args, g.Context)
		case types.Identical(t, types.Typ[types.String]) && !slices.Contains(args, name): // with two, their order is unknown
			args = append(args, name)
		case kube.Is(t, kube.MetaPath, "GetOptions"):
			args = append(args, w.TypeName(g.At, t)+"{}")
		case kube.IsObjectKey(t) && kube.HasClientObject(params[len(params)-1].Type()):
			args = append(args, fmt.Sprintf("%sObjectKeyFromObject(%s)", w.Import(g.At, kube.ClientPath, "client", "ctrlclient"), g.OfPointer))
		case kube.IsObjectKey(t):
			args = append(args, fmt.Sprintf("%sObjectKey{Namespace: %s, Name: %s}", w.Import(g.At, kube.ClientPath, "client", "ctrlclient"), namespace, name))
		case kube.IsObjectLike(t):
			args, fills = append(args, into), true
		default:
			return "", false, errNoGet
		}
	}
	return fmt.Sprintf("%s.Get(%s)", g.Reader, strings.Join(args, ", ")), fills, nil
}
