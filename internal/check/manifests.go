package check

import (
	"sync"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// manifests are those of one project.
type manifests struct {
	*manifest.Set
	// forPackages is the part that the check of a single package gets, so that a change to a role does not concern it.
	forPackages         *manifest.Set
	key, keyForPackages cache.Key
}

func (w *wholeRun) manifestsOf(unit *load.Unit) *manifests {
	return w.manifestsBelow(w.RootOf(unit.Dir))
}

func (w *wholeRun) manifestsBelow(root string) *manifests { return w.readerOf(root)() }

func (w *wholeRun) readerOf(root string) func() *manifests {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.manifests[root] == nil {
		w.manifests[root] = sync.OnceValue(func() *manifests { return w.readManifests(root) })
	}
	return w.manifests[root]
}

func (w *wholeRun) readManifests(root string) *manifests {
	all := w.read(root)
	m := &manifests{Set: all, forPackages: &manifest.Set{CRDs: all.CRDs, Webhooks: all.Webhooks, Unparsed: all.Unparsed}}
	m.key, m.keyForPackages = cache.KeyOf(all), cache.KeyOf(m.forPackages)
	return m
}
