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

func (w *wholeRun) manifestsBelow(root string) *manifests {
	w.mu.Lock()
	if w.manifests[root] == nil {
		w.manifests[root] = sync.OnceValue(func() *manifests { return w.readManifests(root) })
	}
	read := w.manifests[root]
	w.mu.Unlock()
	return read()
}

func (w *wholeRun) readManifests(root string) *manifests {
	all := w.read(root)
	m := &manifests{Set: all, forPackages: &manifest.Set{CRDs: all.CRDs, Webhooks: all.Webhooks, Unparsed: all.Unparsed}}
	m.key, m.keyForPackages = cache.KeyOf(all), cache.KeyOf(m.forPackages)
	return m
}
