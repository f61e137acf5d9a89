// Package inventory says what each binary of a project asks of the API server, through which client, and what it
// registers and watches.
//
// [Analyzer] is a survey. It boils the functions of a package down to a few operations on the values that matter here
// (code.go, compile.go). [Binaries] runs that code from each main, on sets of abstract values, until nothing changes
// (run.go, heap.go, calls.go). A function runs once for each set of arguments that it gets, so a helper does not mix
// its callers:
//
//	func remove(ctx context.Context, c client.Client, obj client.Object) error { return c.Delete(ctx, obj) }
//
//	remove(ctx, mgr.GetClient(), &corev1.Pod{})    // a Use: delete, Pod, the manager's client
//	remove(ctx, remote, &corev1.Secret{})          // a Use: delete, Secret, another cluster
//
// A value is a constant, a function, a struct by where it was made, a dependency's variable, the result of a library
// [Call], or unknown. Typed Kubernetes objects are followed by their kind alone, and have no fields. The order of
// statements counts only for local variables. A function or an interface that is handed to a library is taken to be
// called by it, with unknown arguments. Generated functions have no body, and count as a library's.
//
// A binary that takes too many steps has a gap at its main, and is named as not checked for each rule that lists the survey.
//
// A rule lists the survey, and asks in its Join:
//
//	for _, b := range inventory.Binaries(p) {
//		for _, use := range b.Uses { … use.Verb, use.Kind, use.Client, use.Call.Route() … }
//		for _, call := range b.Calls { … call.Name, call.Arg(1).Kinds(), call.Arg(2).Field("Scheme") … }
//		for _, c := range b.Controllers { … c.Watches, c.Reconciler.Calls("Reconcile") … }
//	}
package inventory
