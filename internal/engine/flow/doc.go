// Package flow answers the questions that rules ask about a function, with the
// helpers it calls taken into account:
//
//   - Which memory does this value denote? [Func.Refs]
//   - Where did the content of that memory come from? [Func.Sources]
//   - What happens to an object, and in which order? [Func.Events], [Func.Walk]
//   - Which memory is changed in place? [Func.Mutations]
//   - Which version does each write carry? [Func.Sends]
//   - Where does this error end up? [Func.Fate]
//
// A [Summary] holds a function's answers in terms of its parameters and
// results. Callers splice it in at each call, and it crosses packages as a fact.
// Every set has a small bound, which keeps the cost linear in the size of the code.
package flow
