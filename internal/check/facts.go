package check

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// A factName identifies a fact within its package, whether the types come from source or from export data.
type factName struct {
	_      struct{}        `cbor:",toarray"`
	Object objectpath.Path // empty for a fact about the package
	Type   string
}

func nameOf(object objectpath.Path, fact analysis.Fact) factName {
	kind := reflect.TypeOf(fact).Elem()
	return factName{Object: object, Type: kind.PkgPath() + "." + kind.Name()}
}

// An exportedFact is a fact of this run, or the encoding of one from an earlier run.
type exportedFact struct {
	_    struct{} `cbor:",toarray"`
	Name factName
	Data []byte // nil without a cache
	Hash factHash

	decoded sync.Once
	value   analysis.Fact
}

// A factHash is zero for a fact that is absent.
type factHash [12]byte

// A factRead says what a unit has found when it asked about a fact of another package.
type factRead struct {
	_       struct{} `cbor:",toarray"`
	Package string
	Name    factName
	Hash    factHash
}

// A factStore holds the facts of the units that are done.
type factStore struct{ byUnit sync.Map }

func (s *factStore) publish(unit *load.Unit, o *outcome) {
	table := make(map[factName]*exportedFact, len(o.Facts))
	for _, fact := range o.Facts {
		table[fact.Name] = fact
	}
	s.byUnit.Store(unit, table)
}

// find returns nil if there is no such fact.
func (s *factStore) find(owner *load.Unit, name factName) *exportedFact {
	stored, _ := s.byUnit.Load(owner)
	table, _ := stored.(map[factName]*exportedFact)
	return table[name]
}

// holds reports whether a unit would get the same answers as it did. If so, and its code is the same, so is its outcome.
func (s *factStore) holds(unit *load.Unit, reads []factRead) bool {
	return !slices.ContainsFunc(reads, func(read factRead) bool {
		return s.find(unit.Dependency(read.Package), read.Name).hash() != read.Hash
	})
}

func (f *exportedFact) hash() factHash {
	if f == nil {
		return factHash{}
	}
	return f.Hash
}

// copyTo fills into with the fact, and reports whether there is one.
func (f *exportedFact) copyTo(into analysis.Fact) bool {
	if f == nil {
		return false
	}
	f.decoded.Do(func() {
		if f.value == nil {
			f.value = reflect.New(reflect.TypeOf(into).Elem()).Interface().(analysis.Fact)
			cache.MustDecode(f.Data, f.value)
		}
	})
	assign(into, f.value)
	return true
}

func assign(into, fact analysis.Fact) { reflect.ValueOf(into).Elem().Set(reflect.ValueOf(fact).Elem()) }

// unitFacts are the facts as the analyzers of one unit see them.
type unitFacts struct {
	*factStore
	unit  *load.Unit
	own   map[ownFact]analysis.Fact
	reads map[factRead]bool
	paths objectpath.Encoder
}

type ownFact struct {
	object types.Object // nil for a package fact
	kind   reflect.Type
}

func (s *factStore) of(unit *load.Unit) *unitFacts {
	return &unitFacts{factStore: s, unit: unit, own: map[ownFact]analysis.Fact{}, reads: map[factRead]bool{}}
}

// connect gives a pass its fact functions. No analyzer of the suite lists all facts.
func (u *unitFacts) connect(pass *analysis.Pass) {
	pass.ImportObjectFact = func(object types.Object, fact analysis.Fact) bool { return u.get(object.Pkg(), object, fact) }
	pass.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool { return u.get(pkg, nil, fact) }
	pass.ExportObjectFact = func(object types.Object, fact analysis.Fact) {
		if object.Pkg() != pass.Pkg {
			panic("fact about " + object.String() + " of another package")
		}
		u.own[ownFact{object, reflect.TypeOf(fact)}] = fact
	}
	pass.ExportPackageFact = func(fact analysis.Fact) { u.own[ownFact{nil, reflect.TypeOf(fact)}] = fact }
}

func (u *unitFacts) get(pkg *types.Package, object types.Object, into analysis.Fact) bool {
	if pkg == u.unit.Types {
		fact, ok := u.own[ownFact{object, reflect.TypeOf(into)}]
		if ok {
			assign(into, fact)
		}
		return ok
	}
	if pkg == nil || u.unit.Dependency(pkg.Path()) == nil {
		return false
	}
	name, ok := u.name(object, into)
	if !ok {
		return false
	}
	fact := u.find(u.unit.Dependency(pkg.Path()), name)
	u.reads[factRead{Package: pkg.Path(), Name: name, Hash: fact.hash()}] = true
	return fact.copyTo(into)
}

// name fails for an object that no other package can refer to.
func (u *unitFacts) name(object types.Object, fact analysis.Fact) (factName, bool) {
	if object == nil {
		return nameOf("", fact), true
	}
	path, err := u.paths.For(object)
	return nameOf(path, fact), err == nil
}

// exported returns the unit's own facts, as far as any other can ask for them.
func (u *unitFacts) exported() (facts []*exportedFact) {
	if !u.unit.Imported {
		return nil
	}
	for key, fact := range u.own {
		if name, ok := u.name(key.object, fact); ok {
			facts = append(facts, &exportedFact{Name: name, value: fact})
		}
	}
	return facts
}

func (u *unitFacts) read() []factRead { return slices.Collect(maps.Keys(u.reads)) }
