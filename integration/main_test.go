package integration

import (
	"os"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

// TestMain keeps the tests out of the user's cache, but not from using one.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ctrlvet-cache")
	if err != nil || os.Setenv(cache.Variable, dir) != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary
	m.Run()
}
