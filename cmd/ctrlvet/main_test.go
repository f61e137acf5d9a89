package main

import (
	"os"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

const asCommand = "CTRLVET_TEST_AS_COMMAND"

// TestMain keeps the tests out of the user's cache, but not from using one.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(int(run(os.Args[1:], toySuite, os.Stdout, os.Stderr)))
	}
	dir, err := os.MkdirTemp("", "ctrlvet-cache")
	if err != nil || os.Setenv(cache.Variable, dir) != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary
	m.Run()
}
