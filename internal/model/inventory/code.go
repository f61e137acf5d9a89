package inventory

import (
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A survey is the inventory of one package.
type survey struct {
	functions []*function // with their closures
	start     []*function // what runs before main
	main      *function
	types     map[string]*namedType
}

// A function is a list of operations on registers, each of which holds a set of values.
type function struct {
	name      string // as [kube.Name] spells it; empty for a closure
	span      project.Span
	ops       []*op
	params    []register
	results   [][]register // for each result, what the returns put there
	boxes     []register   // values in interfaces, which may come back from a library
	registers int
	loops     bool // a register may be read before it is written
	short     string
	factory   bool // it returns a struct that it has made, so each call gets one of its own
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
	code      opcode
	negated   bool
	onlyKinds bool     // opTyped: other values stay as they are
	ofObjects bool     // opAssert: every kind has the methods
	foreign   bool     // opGlobal: it is a dependency's
	basic     bool     // opLoad: of a string or a bool, which may also be unset
	when      register // the operation runs only if this holds something
	to        register
	args      []register
	name      string
	class     string // loads see only the stores of their class: a field, a variable, or else a type
	typ       typeRef
	methods   []string
	callee    *callee
	site      *site
}

// A site is a call. Without a callee, the first of the op's args is the function.
type site struct {
	span    project.Span
	results []register
	hands   []handover // by argument
	steered steering
}

// A handover says what a library may call of an argument.
type handover struct {
	calls   bool // the value itself if it is a function, or else its methods
	each    bool // the same for its elements
	basic   bool
	class   string // of its elements
	relayed bool   // it is an object whose kind the call does not spell
	methods []string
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
	name     string
	short    string    // without package and receiver
	body     *function // of a closure
	typeArgs []typeRef
	bound    bool     // it is a method value
	dynamic  bool     // it is an interface's method
	siblings []string // all methods of that interface, if it is the project's own

	request kube.Request
	kind    string // the type that a generated client serves
	making  kube.Making
	wires   bool // see [kube.Wires]
	lends   bool // see [kube.MayRequestUnseen]
	leases  bool // see [kube.ElectsByLease]
	admits  []string
	idle    bool // it is a library's, and neither takes nor gives anything that is followed
}

// isNoted reports whether calls are listed in [Binary.Calls].
func (c *callee) isNoted() bool {
	return c.request.Channel != 0 || c.wires || c.lends || c.making.Product == kube.OwnConfig || c.making.Product == kube.LoadedConfig || c.making.Product == kube.ForeignConfig
}

// A typeRef is a named type, or a type parameter of the running function. The zero value is any other type.
type typeRef struct {
	name  string
	args  []typeRef
	param int // from 1
}

// A namedType is a kind, or a type of the project that is put in an interface.
type namedType struct {
	methods map[string]method // nil for a dependency's
	kind    *declaredKind
}

type method struct {
	name     string // of the function; empty if it is that of an embedded interface
	via      []embedding
	typeArgs []typeRef
}

type embedding struct {
	field    string
	indirect bool
}

// A declaredKind is what types tell of a kind.
type declaredKind struct {
	path, name string
	item       string // of a list: the type of its items
	applied    bool   // the type is an apply configuration
	own        bool
	declared   project.Span
	groupName  *string // the package's constant GroupName
}
