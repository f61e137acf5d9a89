package refetch

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// addGet starts the closure with the Get, and skips an item that is gone.
func (c *closure) addGet() bool {
	if c.request.typed || c.readsCache() {
		return c.addTypedGet()
	}
	reader := c.runtimeReader()
	ctx, ok := c.context()
	if reader == "" || !ok {
		return false
	}
	at := c.start()
	client := c.Import(at, kube.ClientPath, "client", "ctrlclient")
	key := fmt.Sprintf("%sObjectKey{Namespace: %s, Name: %s}", client, c.field(c.listed, "Namespace"), c.field(c.listed, "Name"))
	if kube.HasObjectKeyFunc(c.request.call.Signature()) {
		key = fmt.Sprintf("%sObjectKeyFromObject(%s)", client, c.listed.address())
	}
	c.printf("\n%s := &%s{}", c.fresh.text, c.TypeName(at, c.item.object))
	if kube.IsUnstructured(c.item.object) {
		c.printf("\n%s.SetGroupVersionKind(%s.GroupVersionKind())", c.fresh.text, c.listed.text)
	}
	c.printf("\nif err := %s.Get(%s, %s, %s); err != nil {\n%s\n}", reader, ctx, key, c.fresh.text, c.skip(client+"IgnoreNotFound(err)"))
	return true
}

// context returns the context of the write, or else of the List.
func (c *closure) context() (string, bool) {
	for _, arg := range slices.Concat(c.write.Args, c.list.call.Syntax().Args) {
		if kube.IsContext(c.Info.TypeOf(arg)) {
			return c.outer(arg)
		}
	}
	return "", false
}

// readsCache reports whether the Get must go to the lister, because a loop
// over a cache may not turn into a request for each item that needs no write.
func (c *closure) readsCache() bool { return c.list.call.API.Style == kube.Cache && c.filtersInside() }

func (c *closure) addTypedGet() bool {
	_, _, reader := c.callee(c.write)
	if c.readsCache() {
		reader = c.list.call.ArgSyntax(0)
	}
	if reader == nil {
		return false
	}
	get := kube.Method(c.Info.TypeOf(reader), "Get")
	client, ok := c.outer(reader)
	if !ok || !c.isStable(reader) || get == nil || !c.returnsItem(get.Signature()) {
		return false
	}
	args, ok := c.getArguments(get.Signature())
	at := c.start()
	errors := c.Import(at, kube.ErrorsPath, "apierrors", "k8serrors")
	c.printf("\n%s, %s := %s.Get(%s)", c.fresh.text, c.err, client, strings.Join(args, ", "))
	c.printf("\nif %sIsNotFound(%s) {\n%s\n}\nif %[2]s != nil {\nreturn %[2]s\n}", errors, c.err, c.skip("nil"))
	c.declared[c.err] = types.Universe.Lookup("error").Type()
	return ok
}

func (c *closure) returnsItem(get *types.Signature) bool {
	results := get.Results()
	return results.Len() == 2 && types.Identical(results.At(0).Type(), types.NewPointer(c.item.object)) && kube.IsError(results.At(1).Type())
}

// getArguments returns what to pass to the Get of a typed client.
func (c *closure) getArguments(get *types.Signature) (args []string, ok bool) {
	params := slices.Collect(get.Params().Variables())
	if get.Variadic() {
		params = params[:len(params)-1]
	}
	// A client that is not made for one namespace takes it before the name.
	key := []string{c.field(c.listed, "Namespace"), c.field(c.listed, "Name")}
	switch texts := slices.DeleteFunc(slices.Clone(params), func(p *types.Var) bool { return !isString(p.Type()) }); {
	case len(texts) == 1:
		key = key[1:]
	case len(texts) != 2 || texts[0].Name() == "name":
		return nil, false
	}
	for _, param := range params {
		switch t := param.Type(); {
		case kube.IsContext(t):
			ctx, ok := c.context()
			if !ok {
				return nil, false
			}
			args = append(args, ctx)
		case isString(t):
			args, key = append(args, key[0]), key[1:]
		case kube.Is(t, kube.MetaPath, "GetOptions") && !isPointer(t):
			args = append(args, c.TypeName(c.start(), t)+"{}")
		default:
			return nil, false
		}
	}
	return args, true
}

// outer returns the source of an expression for the top of the closure, where the item is still the listed one.
func (c *closure) outer(expr ast.Expr) (string, bool) {
	ok := c.isPure(expr) && len(c.dataUses(expr)) == 0 && !c.readsDerived(expr) && !contains(expr, func(id *ast.Ident) bool {
		v := c.local(id)
		return v != nil && c.viewOf(id) == nil && c.isDeclaredInside(v) || c.isCaptured(id) && c.isHidden(id)
	})
	return c.patched(expr.Pos(), expr.End(), c.renamings(c.listed, expr)), ok
}

// runtimeReader returns the client to read with, or "". An uncached one sees the
// change that caused a conflict at once. The next best is that of the List:
// another may have no cache of the kind yet, nor the right to start one.
func (c *closure) runtimeReader() string {
	var clients []ast.Expr
	if c.list.call.API.Style == kube.Runtime {
		clients = append(clients, c.list.call.ArgSyntax(0))
	}
	if _, _, writer := c.callee(c.write); writer != nil && !c.viaHelper() {
		if _, _, client := c.callee(writer); client != nil && c.request.call.API.Status {
			writer = client
		}
		clients = append(clients, writer)
	}
	for _, client := range slices.DeleteFunc(clients, func(e ast.Expr) bool { return e == nil }) {
		get, ok := kube.Getter(c.Info.TypeOf(client))
		if text, usable := c.outer(client); ok && get.Signature().Results().Len() == 1 && usable && c.isStable(client) {
			if c.filtersInside() {
				return text // spare the API server
			}
			return cmp.Or(c.apiReader(client), text)
		}
	}
	return ""
}

// isStable reports whether the variables in expr keep the values that they have there.
func (c *closure) isStable(expr ast.Expr) bool {
	return !slices.ContainsFunc(c.locals(expr), func(v *types.Var) bool { return c.Assigns(expr.End(), c.loop.End(), v) })
}

// apiReader returns the uncached reader that plainly belongs with a client, or "".
func (c *closure) apiReader(client ast.Expr) string {
	if made, _ := c.definition(c.local(client)); made != nil && !c.Assigns(made.End(), c.loop.End(), c.local(client)) {
		client = made
	}
	if _, fn, manager := c.callee(client); manager != nil && kube.IsClusterMethod(fn, "GetClient") {
		if text, ok := c.outer(manager); ok && c.isStable(manager) {
			return text + ".GetAPIReader()"
		}
		return ""
	}
	owner := client // which embeds the client
	if selector, ok := ast.Unparen(client).(*ast.SelectorExpr); ok && types.IsInterface(c.Info.TypeOf(client)) && c.Info.Selections[selector] != nil {
		owner = selector.X
	}
	text, ok := c.outer(owner)
	if field := c.apiReaderField(c.Info.TypeOf(owner)); field != nil && ok && c.isStable(owner) {
		return text + "." + field.Name()
	}
	return ""
}

// apiReaderField returns the field for the manager's API reader, in a struct with one other client.
// With more, they may well be for several clusters.
func (c *closure) apiReaderField(owner types.Type) (reader *types.Var) {
	if pointer, ok := owner.Underlying().(*types.Pointer); ok {
		owner = pointer.Elem()
	}
	fields, ok := owner.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	clients := 0
	for field := range fields.Fields() {
		if _, ok := kube.Getter(field.Type()); !ok {
			continue
		}
		clients++
		visible := field.Exported() || field.Pkg() == c.send.Call.In.Package.Types
		if kube.IsReader(field.Type()) && visible && (strings.EqualFold(field.Name(), "APIReader") || c.holdsAPIReader(field)) {
			reader = field
		}
	}
	if clients != 2 {
		return nil
	}
	return reader
}

// holdsAPIReader reports whether the package fills a field from GetAPIReader.
func (c *closure) holdsAPIReader(field *types.Var) bool {
	fills := func(target, value ast.Expr) bool {
		if selector, ok := target.(*ast.SelectorExpr); ok {
			target = selector.Sel
		}
		id, _ := target.(*ast.Ident)
		_, fn, _ := c.callee(value)
		return c.Info.Uses[id] == field && kube.IsClusterMethod(fn, "GetAPIReader")
	}
	pkg := c.send.Call.In.Package
	return slices.ContainsFunc(pkg.Files, func(file *ast.File) bool {
		return !pkg.InTestFile(file.Pos()) && (contains(file, func(pair *ast.KeyValueExpr) bool { return fills(pair.Key, pair.Value) }) ||
			contains(file, func(assign *ast.AssignStmt) bool { return fills(assign.Lhs[0], assign.Rhs[0]) }))
	})
}
