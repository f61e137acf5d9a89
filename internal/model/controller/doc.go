// Package controller models how a program runs its code: from which entry points, how often, and so what comes of an error.
//
// [Follow] takes an error from a call up through the callers in the package, until it is dealt with or reaches an entry
// point. Each way there is a [Course] with an [Outcome] and the steps that show it. Entry points are known by their types
// and by the library calls and fields that they are given to, never by a name that the project chose.
package controller
