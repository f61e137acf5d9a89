package admission

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func TestPairing(t *testing.T) {
	stored, sent := whole(oldObject), whole(newObject)
	for name, test := range map[string]struct {
		deps               Deps
		contents, versions bool
	}{
		"both specs":       {stored.narrow(kube.SettablePart).and(sent.narrow(kube.SettablePart)), true, false},
		"both versions":    {stored.narrow(kube.VersionPart).and(sent.narrow(kube.VersionPart)), false, true},
		"a spec, a name":   {stored.narrow(kube.IdentityPart).and(sent.narrow(kube.SettablePart)), false, false},
		"either":           {stored.or(sent), false, false},
		"either with self": {stored.or(sent).and(stored.or(sent)), false, false},
		"in a helper":      {whole(parameter(0)).and(whole(parameter(1))).given(called(stored, sent)), true, false},
		"one object twice": {whole(parameter(0)).and(whole(parameter(1))).given(called(sent, sent)), false, false},
	} {
		contents, versions := test.deps.Contents.has(oldObject, newObject), test.deps.Versions.has(oldObject, newObject)
		if contents != test.contents || versions != test.versions {
			t.Errorf("%s: the contents are paired: %t, the versions: %t", name, contents, versions)
		}
	}
}

func called(args ...Deps) (call invocation) {
	for _, arg := range args {
		call.args = append(call.args, computed(arg))
	}
	return call
}

func TestOrderSurvivesACall(t *testing.T) {
	isLess := Deps{Versions: Pairs(nil).with(parameter(0), parameter(1))}
	pairs := isLess.given(called(whole(newObject), whole(oldObject))).Versions
	if !pairs.leads(newObject, oldObject) || pairs.leads(oldObject, newObject) {
		t.Errorf("got %b, want only the new version as the lesser", pairs)
	}
}

func TestPairsAreNeverChanged(t *testing.T) {
	p := Pairs(nil).with(oldObject, newObject)
	before := slices.Clone(p)
	if q := p.with(oldObject, requester); !q.has(oldObject, requester) || !slices.Equal(p, before) {
		t.Errorf("%b became %b, and gave %b", before, p, q)
	}
}

func TestDroppedWitnessesLoseNoTest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var kept Witnesses
	var want Deps
	for range 500 {
		reads := whole(parameter(random.IntN(5)) | parameter(1+random.IntN(4))).narrow(kube.Part(random.IntN(3)))
		w := &Witness{Act: checking, Parts: reads.Parts, OnUpdate: random.IntN(4) > 0}
		if kept = kept.with(w); w.OnUpdate {
			want = want.or(reads)
		}
		var got Deps
		for _, w := range kept {
			if w.OnUpdate {
				got = got.or(w.reads())
			}
		}
		if got.Parts != want.Parts || len(kept) > 2*maxWitnesses {
			t.Fatalf("%d witnesses test %b, want %b", len(kept), got.Parts, want.Parts)
		}
	}
}

func TestEitherStatusMayBeAConflict(t *testing.T) {
	conflict, forbidden := Value{When: alwaysSet, Conflict: true}, Value{When: alwaysSet, OtherReason: true}
	disguised := Value{When: alwaysSet, Conflict: true, OtherReason: true}
	if !conflict.or(forbidden).isConflict() || disguised.or(forbidden).isConflict() {
		t.Error("a reason outranks the code only within one status")
	}
}
