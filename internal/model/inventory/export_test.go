package inventory

import "testing"

// SetMaxSteps changes the bound for the length of a test.
func SetMaxSteps(t *testing.T, steps int) {
	usual := maxSteps
	maxSteps = steps
	t.Cleanup(func() { maxSteps = usual })
}
