// Package engine answers the questions that rules ask about a function, with the helpers that it calls taken into account.
// This package only wires the others together, and is where a rule gets in: see [Check] and [EachFunc].
//
//	program   functions, and which one a call runs
//	paths     in which order, and under which conditions, instructions run
//	memory    which memory a value denotes, and where its content came from
//	errflow   where an error goes
//	object    what happens to a Kubernetes object
//
// Each imports only those above it, and adds one part to the [Summary] of a function. docs/engine.md follows an example through all of them.
package engine
