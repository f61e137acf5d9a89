// Package is lets a type assertion stand in a condition.
package is

// A reports whether v holds a T.
func A[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
