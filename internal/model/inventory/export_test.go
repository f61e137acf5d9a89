package inventory

import "testing"

// SetMaxSteps changes the bound for the length of a test.
func SetMaxSteps(t *testing.T, steps int) {
	usual := maxSteps
	maxSteps = steps
	t.Cleanup(func() { maxSteps = usual })
}

// SetMaxFrames changes the bound for the length of a test.
func SetMaxFrames(t *testing.T, frames int) {
	usual := maxFrames
	maxFrames = frames
	t.Cleanup(func() { maxFrames = usual })
}
