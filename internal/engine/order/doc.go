// Package order says which values depend on an order that changes from run to run, and which writes send them. In
//
//	var args []string
//	for name, value := range flags {
//		args = append(args, name+"="+value)
//	}
//	d.Spec.Template.Spec.Containers[0].Args = args
//	return c.Update(ctx, d)
//
// the loop is an [Origin], and args has a [Mark] of it. The store gives d that mark at the path of the field, so
// [Follow] returns the Update as a [Write]. A sort of args, or of any other name for that list, would take the mark away.
//
// What a function is given has marks too, which stand for those of its callers. They make up its [Summary].
// A result of unknown code has no marks, and a list that unknown code is given counts as sorted.
package order
