// Package integration tests the built binaries with the real go vet,
// golangci-lint, pre-commit, git and cgo. Run it with "make integration".
package integration
