package inventory

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Name returns what to call the binary in a message: its folder in its module.
func (b *Binary) Name() string { return b.name }

func nameOf(importPath, dir, root string) string {
	if below, ok := strings.CutPrefix(dir, root); ok && below != "" {
		return "." + filepath.ToSlash(below)
	}
	if name := path.Base(importPath); len(name) > 3 || name[0] != 'v' {
		return name
	}
	return path.Base(path.Dir(importPath)) // without the major version
}

// IsDaemon reports whether the binary is made to run in a cluster: it has a manager or an informer, or reads a Pod's credentials.
func (b *Binary) IsDaemon() bool { return slices.ContainsFunc(b.Calls, (*Call).showsDaemon) }

func (c *Call) showsDaemon() bool {
	return c.Product() == kube.Manager || c.Name == kube.InClusterConfig || slices.Equal(c.to.Request.Verbs, []string{"list", "watch"})
}

// OwnUses returns the uses that go by the credentials of the binary's Pod. That leaves out other clusters,
// and the subcommands of a daemon that are no daemons themselves, which people run under their own names.
func (b *Binary) OwnUses() []Use {
	daemons := map[*frame]bool{}
	for _, c := range b.Calls {
		if c.showsDaemon() {
			daemons[c.command()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(b.Uses), func(use Use) bool {
		command := cmp.Or(use.Client.Made, use.Call).command()
		return use.Client.Cluster != Home || command != nil && len(daemons) > 0 && !daemons[command]
	})
}

// command returns the first function on the route to c that has been put in a struct of a library other than Kubernetes, as a subcommand is.
func (c *Call) command() (command *frame) {
	for e := c.frame.arrival; e != nil; e = e.from.arrival {
		if e.op.Code == opEscape && e.op.Foreign {
			command = e.to
		}
	}
	return command
}
