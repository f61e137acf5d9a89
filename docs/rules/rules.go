// Package rules embeds the rule pages of the manual, so that the manual and
// "ctrlvet help" share one text. It is not a stable API.
package rules

import "embed"

// Pages holds one Markdown file for each rule, named after it.
//
//go:embed *.md
var Pages embed.FS
