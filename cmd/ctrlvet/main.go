// Ctrlvet finds and fixes bugs in Kubernetes controllers and webhooks.
//
// Usage:
//
//	ctrlvet [flags] [packages | files]
//	ctrlvet baseline [-prune] [flags] [packages | files]
//	ctrlvet rbac [-format=markers|yaml] [-why] [flags] [packages]
//	ctrlvet lsp [flags]
//	ctrlvet clean
//	ctrlvet help [rule]
//	go vet -vettool=$(which ctrlvet) [flags] [packages]
//	go fix -fixtool=$(which ctrlvet) [flags] [packages]
package main

import (
	"os"
	"runtime/debug"

	"github.com/ctrlvet/ctrlvet/internal/suite"
)

func main() {
	if calledByGoCommand(os.Args[1:]) {
		runAsVetTool()
	}
	if os.Getenv("GOGC") == "" {
		// Most of the heap is types that live to the end, so frequent collections free little.
		debug.SetGCPercent(175)
	}
	os.Exit(int(run(os.Args[1:], suite.Analyzers, os.Stdout, os.Stderr)))
}
