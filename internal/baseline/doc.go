// Package baseline identifies findings, and keeps the list of those that a project has accepted for now.
package baseline
