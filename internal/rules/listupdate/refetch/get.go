package refetch

import (
	"cmp"
	"errors"
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// addGet starts the closure with the Get, and skips an item that is gone. A controller-runtime Get goes
// to the client of the List: another may have no cache of the kind yet, nor the right to start one.
func (c *closure) addGet() error {
	reader := c.send.Call.ArgSyntax(0)
	if c.readsCache() || !c.isTyped() {
		reader = c.list.call.ArgSyntax(0)
	}
	if reader == nil || c.list.call.API.Style != kube.Runtime && !c.isTyped() && !c.readsCache() {
		return errors.New("the List and the write go through clients of different sorts")
	}
	get := rewrite.Get{ReaderType: c.Info.TypeOf(reader), Kind: c.item.kind, Of: c.item.source.text, OfPointer: c.item.source.address(), At: c.at}
	var err, contextErr error
	get.Reader, err = c.again(reader)
	if i := slices.IndexFunc(c.write.Args, func(arg ast.Expr) bool { return kube.IsContext(c.Info.TypeOf(arg)) }); i >= 0 {
		get.Context, contextErr = c.again(c.write.Args[i])
	}
	call, fills, getErr := c.SpellGet(get, c.fresh.text)
	if err := cmp.Or(err, contextErr, getErr); err != nil {
		return err
	}
	if c.declaresErr = !fills; c.declaresErr {
		c.printf("\n%s, %s := %s", c.fresh.text, c.err, call)
		c.printf("\nif %sIsNotFound(%s) {\nreturn nil\n}\nif %[2]s != nil {\nreturn %[2]s\n}", c.Import(c.at, kube.ErrorsPath, "apierrors", "k8serrors"), c.err)
		return nil
	}
	c.printf("\n%s := &%s{}", c.fresh.text, c.TypeName(c.at, c.item.kind))
	if kube.IsUnstructured(c.item.kind) {
		c.printf("\n%s.SetGroupVersionKind(%s.GroupVersionKind())", c.fresh.text, c.item.source.text)
	}
	c.printf("\nif err := %s; err != nil {\nreturn %sIgnoreNotFound(err)\n}", call, c.Import(c.at, kube.ClientPath, "client", "ctrlclient"))
	return nil
}

// again returns the source of a part of the List or of the write, if it has the same value at the top of the closure.
func (c *closure) again(expr ast.Expr) (string, error) {
	own := c.Effects(expr)
	splices := c.renamings(c.item.source, expr)
	for _, id := range c.FreeNames(expr) {
		v, _ := c.Info.Uses[id].(*types.Var)
		switch isItem := c.nameOf(id) != nil || v != nil && v == c.item.copied; {
		case isItem && c.isIdentity(id):
			splices = append(splices, edit.Replacing(id, c.item.source.text))
		case isItem || c.derived[v] || c.Lookup(id.Name, c.at) != c.Info.Uses[id]:
			return "", c.Refuse(id, "has no value yet where the retry would read the item")
		}
	}
	err := c.Refuse(c.Busy(0, expr), "may have effects that a retry would repeat")
	if !edit.Within(expr, c.body) {
		err = cmp.Or(err, c.Refuse(c.OnTheWay(c.list.call.Syntax().End(), c.write).Without(c.Logs(c.body)...).Assigning(own), "may change what the List was given"))
	}
	return c.Spliced(expr.Pos(), expr.End(), splices...), err
}
