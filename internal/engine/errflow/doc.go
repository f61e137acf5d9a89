// Package errflow says where an error goes. In
//
//	if err := c.Update(ctx, w); err != nil {
//		return fmt.Errorf("saving: %v", err)
//	}
//
// [UsesOf] the call is [CauseLost], because no caller can find a conflict in what is returned. With %w it would be
// [Returned]. [Carry] takes such a [Passage] on through a caller, or through the retry that runs the code.
package errflow
