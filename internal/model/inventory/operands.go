package inventory

import (
	"slices"
	"strings"
)

// Args returns all operands, as [Call.Arg] counts them.
func (c *Call) Args() (args []Values) {
	for i := range c.args {
		args = append(args, c.Arg(i))
	}
	return args
}

// IsSteered reports whether the code does not spell the kind of an operand, and a condition may keep some kinds from the call.
func (c *Call) IsSteered(operand int) bool {
	hands := c.op.Site.Hands
	i := len(hands) - len(c.args) + operand
	return (i < 0 || i >= len(hands) || hands[i].Relayed) && max(c.frame.steered, c.op.Site.Steered) != unsteered
}

// Package returns the import path of the kind's Go type, or "".
func (k Kind) Package() string { return k.Type[:max(strings.LastIndexByte(k.Type, '.'), 0)] }

// Is reports whether two kinds may be the same resource, in any version and through any Go type.
func (k Kind) Is(other Kind) bool {
	named := k.Name == other.Name || (k.Name == "" || other.Name == "") && slices.ContainsFunc(k.Plurals, func(p string) bool { return slices.Contains(other.Plurals, p) })
	return named && (k.Group == other.Group || !k.HasGroup || !other.HasGroup)
}
