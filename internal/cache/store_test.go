package cache

import (
	"os"
	"testing"
	"time"
)

func TestTrimRemovesWhatIsLongUnused(t *testing.T) {
	s, now := &Store{dir: t.TempDir()}, time.Now()
	unused, used, young := KeyOf(1), KeyOf(2), KeyOf(3)
	age := func(key Key, age time.Duration) {
		s.Save(key, "data")
		if err := os.Chtimes(s.path(key), now.Add(-age), now.Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	age(unused, maxAge+time.Hour)
	age(used, maxAge+time.Hour)
	age(young, maxAge-time.Hour)
	s.Get(used)
	s.Trim(now)
	if s.Get(unused) != nil || s.Get(used) == nil || s.Get(young) == nil {
		t.Errorf("left: unused %q, used %q, young %q", s.Get(unused), s.Get(used), s.Get(young))
	}
	age(unused, 2*maxAge)
	s.Trim(now.Add(time.Hour))
	if _, err := os.Stat(s.path(unused)); err != nil {
		t.Errorf("the cache was searched again within a day: %v", err)
	}
}

func TestAnotherBuildSeesNoEntry(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	s.Save(KeyOf(1), "data")
	if other := (&Store{dir: s.dir, program: KeyOf("other")}); other.Get(KeyOf(1)) != nil || s.Get(KeyOf(1)) == nil {
		t.Error("entries do not belong to their build")
	}
}

func TestDraftsLastWhileTheyAreUsed(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	drafts, kept, dropped := s.Drafting(), KeyOf(1), KeyOf(2)
	drafts.Save(kept, "data")
	drafts.Save(dropped, "data")
	for range 2 {
		drafts.Get(kept)
		drafts.Sweep()
	}
	if drafts.Get(kept) == nil || drafts.Get(dropped) != nil || s.Get(kept) != nil {
		t.Errorf("kept %q, dropped %q, on disk %q", drafts.Get(kept), drafts.Get(dropped), s.Get(kept))
	}
}

func TestOnlyAResidentStoreHoldsValues(t *testing.T) {
	s, used, unused := &Store{dir: t.TempDir()}, KeyOf(1), KeyOf(2)
	if s.Hold(used, "value"); Held[string](s, used) != "" {
		t.Error("a single run holds a value")
	}
	s = s.Resident().Drafting()
	s.Hold(used, "value")
	s.Hold(unused, "value")
	for range 2 {
		Held[string](s.Lasting(), used)
		s.Sweep()
	}
	if Held[string](s, used) == "" || Held[string](s, unused) != "" {
		t.Errorf("used %q, unused %q", Held[string](s, used), Held[string](s, unused))
	}
}
