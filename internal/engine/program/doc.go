// Package program holds the functions of a package as IR, and says which function each call runs. In
//
//	save := c.Status().Update
//	err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return save(ctx, w) })
//
// the literal is a [Func] whose Parent is the function around it. Its one [Call] has the API of an update of the
// status, although it names a variable, and [Call.Passed] of the outer call leads to the literal.
//
// A function that the engine fails on, or that passes a limit, is named as not checked: see [Func.GiveUp].
package program
