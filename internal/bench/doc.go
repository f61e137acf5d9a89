// Package bench holds the benchmarks behind "make bench" and "make bench-growth".
// They time whole processes, and report each as a ratio to the first of its group.
package bench
