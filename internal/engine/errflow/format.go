package errflow

import "regexp"

// A directive is a percent sign and what follows it up to the verb. Longer widths than these make fmt give up.
var directive = regexp.MustCompile(`%[-+# 0]*\d{0,6}(?:\.\d{0,6})?([a-zA-Z%]?)`)

// FormatVerbs returns the offset of the verb letter that each operand of a format gets.
// It fails if the format is malformed, or picks its operands by index or with a star.
func FormatVerbs(format string) (offsets []int, ok bool) {
	for _, match := range directive.FindAllStringSubmatchIndex(format, -1) {
		switch verb := format[match[2]:match[3]]; verb {
		case "":
			return nil, false
		case "%":
		default:
			offsets = append(offsets, match[2])
		}
	}
	return offsets, true
}
