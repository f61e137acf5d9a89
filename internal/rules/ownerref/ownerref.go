// Package ownerref finds an owner reference that does not work, or that no watch follows.
package ownerref

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the ownerref rule.
var Rule = &finding.Rule{
	Name: "ownerref", Requires: []*analysis.Analyzer{engine.Analyzer, kinds.Analyzer, references}, Check: engine.EachFunc(check),
	Surveys: []*analysis.Analyzer{inventory.Analyzer, references}, Join: join,
}

// The words that one package and the whole project share.
const (
	mayBeEmpty = "the server refuses an object with this reference when the %s's TypeMeta is empty, as it is after a read from a clientset, " +
		"a lister or an uncached client; spell out the kind and apiVersion"
	needsGroup  = "the group and version of the owner are not in sight"
	crossScopes = "a %s is cluster-scoped, so a namespaced %s cannot own it: the reference is refused, or the object is never collected; delete it in a finalizer"
	needsDesign = "the object needs a cluster-scoped owner or a finalizer, and only the author can choose"
)

// check reports what the types in one function prove.
func check(pass *finding.Pass, f *program.Func) {
	for instr := range f.Instructions() {
		if made, ok := referenceAt(instr); ok && made.owner != nil {
			checkKind(pass, f, instr, made)
			checkTypeMeta(pass, f, instr, made)
		} else if call := f.CallOf(instr); call != nil && setsOwner(kube.DeclaredName(call.Callee)) {
			owner, child := kindOf(call.Args[0]), kindOf(call.Args[1])
			if isBuiltIn(owner) && isBuiltIn(child) && kube.IsClusterScoped(child.Name()) && !kube.IsClusterScoped(owner.Name()) {
				var trace object.Evidence
				trace.AddAt(f, instr, "the "+owner.Name()+" is made the owner here")
				engine.Report(pass, f, instr, finding.Finding{Trace: trace, Fix: rewrite.None(needsDesign)}, crossScopes, child.Name(), owner.Name())
			}
		}
	}
}

func setsOwner(function string) bool {
	return function == kube.SetControllerReference || function == kube.SetOwnerReference
}

func isBuiltIn(kind *types.TypeName) bool {
	if kind == nil {
		return false
	}
	_, ok := kube.BuiltInGroup(kube.PathOf(kind))
	return ok
}

// checkKind reports a constant kind or apiVersion that is not that of the object whose UID goes with it.
func checkKind(pass *finding.Pass, f *program.Func, at ir.Instruction, made literal) {
	owner, kind, apiVersion := kindOf(made.owner), program.StringOf(made.kind), program.StringOf(made.apiVersion)
	group, builtIn := kube.BuiltInGroup(kube.PathOf(owner))
	spelt := apiVersion[:max(strings.IndexByte(apiVersion, '/'), 0)]
	var message string
	switch {
	case kind != "" && kind != owner.Name() && (builtIn || !mayBeRegisteredAs(pass, owner, kind)):
		message = fmt.Sprintf("this reference has the UID of a %s and the kind %q, so the garbage collector does not find the owner, "+
			"and deletes the object early or never; write %[1]q", owner.Name(), kind)
	case apiVersion != "" && builtIn && spelt != group && spelt != "extensions" && group != "extensions":
		message = fmt.Sprintf("there is no %s in apiVersion %q, so the garbage collector does not find the owner, and never deletes the object; write %q",
			owner.Name(), apiVersion, strings.TrimPrefix(group+"/"+owner.Pkg().Name(), "/"))
	default:
		return
	}
	var trace object.Evidence
	trace.AddAt(f, at, "the reference takes its UID from a "+owner.Name())
	engine.Report(pass, f, at, finding.Finding{Trace: trace, Fix: rewrite.None("only the author knows whether the kind or the owner is the mistake")}, "%s", message)
}

// mayBeRegisteredAs reports whether a type may stand for a kind of another name, as WidgetV2 may, or one that is defined from the kind's type.
func mayBeRegisteredAs(pass *finding.Pass, owner *types.TypeName, kind string) bool {
	field := program.FieldOf(owner.Type(), 0)
	if other, ok := owner.Pkg().Scope().Lookup(kind).(*types.TypeName); ok && kube.IsObject(other.Type()) {
		known := pass.ResultOf[kinds.Analyzer].(kinds.Catalog).Of(owner.Type())
		return (known.Defined || !known.Own) && types.Identical(other.Type().Underlying(), owner.Type().Underlying())
	}
	return strings.Contains(owner.Name(), kind) || !owner.Exported() || field.Pkg() != owner.Pkg()
}

// checkTypeMeta reports a kind that is copied from an owner whose read leaves it empty.
func checkTypeMeta(pass *finding.Pass, f *program.Func, at ir.Instruction, made literal) {
	owner := kindOf(made.owner)
	if !made.copiesTypeMeta() || pass.ResultOf[references].(*survey).setsKindOf(kube.Name(owner)) {
		return
	}
	sources := memory.ProvenanceOf(f, memory.Extend(memory.Locations(f, made.owner), memory.FieldPath(kube.TypeMeta+".Kind")), at)
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s memory.Provenance) bool {
		// The items in a list of custom resources keep their kind.
		return s.Read == nil || s.Read.Call.Style == kube.Runtime || s.Read.Call.Style == kube.Typed && s.Is(kube.List) && !isBuiltIn(owner)
	}) {
		return
	}
	var trace object.Evidence
	trace.AddRead(sources[0], "this leaves the TypeMeta of the "+owner.Name()+" empty")
	trace.AddAt(f, at, "the reference copies it")
	engine.Report(pass, f, at, finding.Finding{Trace: trace, Fix: rewrite.None(needsGroup)}, mayBeEmpty, owner.Name())
}
