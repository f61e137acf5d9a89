package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
)

// The Makefile sets these, since the go command may be told not to ask git.
var release, commit string

func buildInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
}

func version() string { return cmp.Or(release, buildInfo().Main.Version) }

// stampedCommit returns the commit that the go command recorded, or "".
func stampedCommit(info *debug.BuildInfo) string {
	var revision, suffix string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = fmt.Sprintf("%.12s", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "-dirty"
		}
	}
	return revision + suffix
}

func printVersion(w io.Writer) error {
	_, err := fmt.Fprintf(w, "ctrlvet %s %s %s/%s commit %s\n",
		version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, cmp.Or(commit, stampedCommit(buildInfo()), "unknown"))
	return err
}
