package refetch

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// addGet starts the closure with the Get, and skips an item that is gone.
func (c *closure) addGet() bool {
	_, _, writer := c.callee(c.write)
	if writer == nil {
		return false
	}
	if c.send.Call.API.Style == kube.Typed {
		return c.addTypedGet(writer)
	}
	reader, get := c.runtimeReader(writer)
	ctx, ok := c.outer(c.write.Args[0])
	name := kube.Named(c.item.object)
	if get == nil || !ok || !name.Exported() && name.Pkg() != c.send.Call.In.Package.Types {
		return false
	}
	at := c.start()
	client := c.Import(at, kube.ClientPath, "client", "ctrlclient")
	key := fmt.Sprintf("%sObjectKey{Namespace: %s, Name: %s}", client, c.field(c.listed, "Namespace"), c.field(c.listed, "Name"))
	if c.hasKeyFunction() {
		key = fmt.Sprintf("%sObjectKeyFromObject(%s)", client, c.listed.address())
	}
	c.printf("\n%s := &%s{}", c.fresh.text, c.TypeName(at, c.item.object))
	if kube.IsUnstructured(c.item.object) {
		c.printf("\n%s.SetGroupVersionKind(%s.GroupVersionKind())", c.fresh.text, c.listed.text)
	}
	c.printf("\nif err := %s.Get(%s, %s, %s); err != nil {\n%s\n}", reader, ctx, key, c.fresh.text, c.skip(client+"IgnoreNotFound(err)"))
	return true
}

// hasKeyFunction reports whether ObjectKeyFromObject has one result, as it has from controller-runtime v0.7.
func (c *closure) hasKeyFunction() bool {
	params := c.send.Call.Signature().Params()
	option := kube.Named(params.At(params.Len() - 1).Type().(*types.Slice).Elem())
	// A driver may hold only the declarations of a dependency that are in use, and Object came with v0.7.
	return option.Pkg().Scope().Lookup("Object") != nil
}

func (c *closure) addTypedGet(writer ast.Expr) bool {
	get, ok := kube.Getter(c.Info.TypeOf(writer))
	client, usable := c.outer(writer)
	if !ok || !usable || !types.Identical(get.Signature().Results().At(0).Type(), types.NewPointer(c.item.object)) {
		return false
	}
	at := c.start()
	var args []string
	for i, param := range slices.Collect(get.Signature().Params().Variables()) {
		switch t := param.Type(); {
		case kube.IsContext(t) && kube.IsContext(c.Info.TypeOf(c.write.Args[0])):
			ctx, usable := c.outer(c.write.Args[0])
			args, ok = append(args, ctx), ok && usable
		case types.Identical(t, types.Typ[types.String]) && !slices.Contains(args, c.field(c.listed, "Name")):
			args = append(args, c.field(c.listed, "Name"))
		case kube.Is(t, kube.MetaPath, "GetOptions") && !isPointer(t):
			args = append(args, c.TypeName(at, t)+"{}")
		default:
			ok = ok && get.Signature().Variadic() && i == get.Signature().Params().Len()-1
		}
	}
	errors := c.Import(at, kube.ErrorsPath, "apierrors", "k8serrors")
	c.printf("\n%s, %s := %s.Get(%s)", c.fresh.text, c.err, client, strings.Join(args, ", "))
	c.printf("\nif %sIsNotFound(%s) {\n%s\n}\nif %[2]s != nil {\nreturn %[2]s\n}", errors, c.err, c.skip("nil"))
	c.declared[c.err] = types.Universe.Lookup("error").Type()
	return ok
}

// outer returns the source of an expression for the top of the closure, where the item is still the listed one.
func (c *closure) outer(expr ast.Expr) (string, bool) {
	ok := c.isPure(expr) && len(c.dataUses(expr)) == 0 && !c.readsDerived(expr) && !contains(expr, func(id *ast.Ident) bool {
		v := c.local(id)
		return v != nil && c.viewOf(id) == nil && c.isDeclaredInside(v) || c.isCaptured(id) && c.Lookup(id.Name, c.start()) != c.Info.Uses[id]
	})
	return c.patched(expr.Pos(), expr.End(), c.renamings(c.listed, expr)), ok
}

// runtimeReader returns the client to read with, and its Get. An uncached one
// sees the change that caused a conflict at once. The next best is that of the
// List: another may have no cache of the kind yet, nor the right to start one.
func (c *closure) runtimeReader(writer ast.Expr) (string, *types.Func) {
	if _, _, client := c.callee(writer); client != nil && c.send.Call.API.Status {
		writer = client
	}
	for _, client := range []ast.Expr{c.list.call.ArgSyntax(0), writer} {
		if client == nil {
			continue
		}
		get, ok := kube.Getter(c.Info.TypeOf(client))
		text, usable := c.outer(client)
		if !ok || !usable || !c.isStable(client) {
			continue
		}
		if uncached := c.apiReader(client); uncached != "" {
			return uncached, get
		}
		return text, get
	}
	return "", nil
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
