package inventory

import (
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A survey is the inventory of one package. It is stored between runs, so its exported fields are its encoding, and [survey.connect] derives the others.
// The structs that it has many of are encoded without the names of their fields.
type survey struct {
	Functions []*function // with their closures
	Callees   []*callee
	Types     []*namedType
}

// connect turns indices into pointers, and lists into maps.
func (s *survey) connect() {
	for _, c := range s.Callees {
		if c.Closure > 0 {
			c.body = s.Functions[c.Closure-1]
		}
	}
	for _, fn := range s.Functions {
		for _, o := range fn.Ops {
			if o.Target > 0 {
				o.callee = s.Callees[o.Target-1]
			}
		}
	}
	for _, t := range s.Types {
		if t.Own {
			t.methods = map[string]method{}
		}
		for _, m := range t.MethodList {
			t.methods[m.Short] = m
		}
	}
}

// A function is a list of operations on registers, each of which holds a set of values.
type function struct {
	_              struct{} `cbor:",toarray"`
	Name           string   // as [kube.Name] spells it; empty for a closure
	Span           project.Span
	Starts, IsMain bool // it runs before main; it is main
	Ops            []*op
	Params         []register
	Results        [][]register // for each result, what the returns put there
	Boxes          []register   // values in interfaces, which may come back from a library
	Registers      int
	Loops          bool // a register may be read before it is written
	Short          string
	Factory        bool // it returns a struct that it has made, so each call gets one of its own
}

type register int32

const (
	nothing register = iota // nil, or a zero value; as a guard, always
	anything
	ownClosure // the function value that is running, whose fields are its free variables
	firstRegister
)

type opcode uint8

const (
	opCopy     opcode = iota // to = the union of args
	opText                   // to = the constant name
	opJoin                   // to = args[0] + args[1]
	opGlobal                 // to = the address of the variable name
	opNew                    // to = a new struct, variable, array, map or channel
	opPart                   // to = the address of the field name of args[0]
	opLoad                   // to = *args[0]
	opStore                  // *args[0] = args[1]
	opTyped                  // to = args[0] with the dynamic type typ; a kind needs no args
	opAssert                 // to = those of args[0] that can be a typ, or have the methods; with negated, those that can fail to
	opEquals                 // to = those of args[0] that can equal name; with negated, those that can differ
	opMissing                // to = anything if args[0] holds nothing
	opFunction               // to = the function callee, with args as its receiver or free variables
	opCall                   // see site
	opEscape                 // a library may call args[0], or its methods
)

// elements is the name of the one part that stands for all entries of an array, a slice, a map or a channel.
const elements = "[]"

type op struct {
	_           struct{} `cbor:",toarray"`
	Code        opcode
	Negated     bool
	OnlyKinds   bool     // opTyped: other values stay as they are
	ToInterface bool     // opAssert
	OfObjects   bool     // opAssert: every kind has the methods
	Foreign     bool     // opGlobal: it is a dependency's; opEscape: to a library other than Kubernetes
	Basic       bool     // opLoad: of a string or a bool, which may also be unset
	When        register // the operation runs only if this holds something
	To          register
	Args        []register
	Name        string
	Class       string // loads see only the stores of their class: a field, a variable, or else a type
	Typ         typeRef
	Methods     []string
	Target      int // the callee among those of the survey, from 1
	callee      *callee
	Site        *site
}

// A site is a call. Without a callee, the first of the op's args is the function.
type site struct {
	_       struct{} `cbor:",toarray"`
	Span    project.Span
	Results []register
	Hands   []handover // by argument
	Steered steering
}

// A handover says what a library may call of an argument.
type handover struct {
	_       struct{} `cbor:",toarray"`
	Calls   bool     // the value itself if it is a function, or else its methods
	Each    bool     // the same for its elements
	Basic   bool
	Class   string // of its elements
	Relayed bool   // it is an object whose kind the call does not spell
	Methods []string
}

// A steering says what decides whether a call runs, apart from errors and loops.
type steering uint8

const (
	unsteered steering = iota
	byCondition
	byType // a type test, which is decided where the value has one kind
	byKind // a comparison of the names of kinds
)

// A callee is a function or a method as the source names it.
type callee struct {
	_        struct{} `cbor:",toarray"`
	Name     string
	Short    string // without package and receiver
	Closure  int    // its body among the functions of the survey, from 1
	body     *function
	TypeArgs []typeRef
	Bound    bool     // it is a method value
	Dynamic  bool     // it is an interface's method
	Siblings []string // all methods of that interface, if it is the project's own

	Request kube.Request
	Kind    string // the type that a generated client serves
	Making  kube.Making
	Wires   bool // see [kube.Wires]
	Lends   bool // see [kube.MayRequestUnseen]
	Leases  bool // see [kube.ElectsByLease]
	Admits  []string
	Idle    bool // it is a library's, and neither takes nor gives anything that is followed
}

// isNoted reports whether calls are listed in [Binary.Calls].
func (c *callee) isNoted() bool {
	return c.Request.Channel != 0 || c.Wires || c.Lends || c.Making.Product == kube.OwnConfig || c.Making.Product == kube.LoadedConfig || c.Making.Product == kube.ForeignConfig
}

// A typeRef is a named type, or a type parameter of the running function. The zero value is any other type.
type typeRef struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Args  []typeRef
	Param int // from 1
}

// A namedType is a kind, or a type of the project that is put in an interface.
type namedType struct {
	Name       string
	Own        bool
	MethodList []method
	methods    map[string]method // nil for a dependency's
	Kind       *declaredKind
}

type method struct {
	Short    string
	Name     string // of the function; empty if it is that of an embedded interface
	Via      []embedding
	TypeArgs []typeRef
}

type embedding struct {
	Field    string
	Indirect bool
}

// A declaredKind is what types tell of a kind.
type declaredKind struct {
	Path, Name string
	Item       string // of a list: the type of its items
	Applied    bool   // the type is an apply configuration
	Own        bool
	GroupName  string // the package's constant GroupName
}
