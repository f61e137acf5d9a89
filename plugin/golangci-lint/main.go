// Golangci-lint is golangci-lint with the ctrlvet plugin built in. It is a
// module of its own, so that installing ctrlvet does not download golangci-lint.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/ctrlvet/ctrlvet/plugin"
)

func main() {
	// With no version, golangci-lint keys its cache on the binary, so a rebuilt plugin gets a fresh one.
	if err := commands.Execute(commands.BuildInfo{GoVersion: runtime.Version()}); err != nil {
		fmt.Fprintln(os.Stderr, "golangci-lint:", err)
		os.Exit(exitcodes.Failure)
	}
}
