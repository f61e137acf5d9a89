package load

import "bytes"

// outline returns Go source without its comments and with its function bodies
// and composite literals emptied. What is left declares the same types, and is
// several times cheaper to parse and check.
//
// Outside a body, a brace opens a struct or interface type if that keyword
// comes before it. Any other opens a body or a literal, and only the literal of
// a [...]T array has contents that bear on a type.
func outline(src []byte, lines lineMode) []byte {
	out := make([]byte, 0, len(src)/4)
	var (
		depth      int   // of all kinds of bracket
		openArrays []int // the depths at which a [...]T waits for its literal
	)
	for i := 0; i < len(src); {
		start := i
		for i < len(src) && !outlineStop[src[i]] {
			i++
		}
		out = append(out, src[start:i]...)
		if i == len(src) {
			break
		}
		end := i + 1
		switch src[i] {
		case '/':
			if end = commentEnd(src, i); end > i+1 {
				out, i = lines.skipComment(out, src, i, end)
				continue
			}
		case '"', '\'', '`':
			end = quoteEnd(src, i)
		case '(', '[':
			depth++
		case ')', '}':
			depth--
		case ']':
			depth--
			if bytes.HasSuffix(trimSpace(out), []byte("...")) {
				openArrays = append(openArrays, depth)
			}
		case '{':
			switch last := len(openArrays) - 1; {
			case endsWithWord(out, "struct"), endsWithWord(out, "interface"):
			case last >= 0 && openArrays[last] == depth:
				openArrays = openArrays[:last]
			default:
				end = closingBrace(src, end)
				if out = append(out, '{'); lines == sameLines {
					out = appendLineBreaks(out, src[i:end])
				}
				i = end
				depth++
				continue
			}
			depth++
		}
		out = append(out, src[i:end]...)
		i = end
	}
	return out
}

// A lineMode says whether an outline keeps its declarations on their lines. Empty lines would be most of it.
type lineMode bool

const (
	fewLines  lineMode = false
	sameLines lineMode = true
)

// skipComment appends what stands for the comment src[start:end], and returns where to go on.
func (lines lineMode) skipComment(out, src []byte, start, end int) ([]byte, int) {
	if before := bytes.TrimRight(out, " \t"); lines == fewLines && bytes.HasSuffix(before, []byte("\n")) && end < len(src) && src[end] == '\n' {
		return before, end + 1
	}
	return appendLineBreaks(append(out, ' '), src[start:end]), end
}

// The bytes at which the scans of an outline and of a body must stop.
var (
	outlineStop = byteSet("/\"'`()[]{}")
	bodyStop    = byteSet("/\"'`{}")
)

func byteSet(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

// closingBrace returns the offset of the brace that ends the block around offset i, or len(src).
func closingBrace(src []byte, i int) int {
	for depth := 1; i < len(src); {
		b := src[i]
		switch {
		case !bodyStop[b]:
			i++
		case b == '{':
			depth++
			i++
		case b == '}':
			if depth--; depth == 0 {
				return i
			}
			i++
		case b == '/':
			i = commentEnd(src, i)
		default:
			i = quoteEnd(src, i)
		}
	}
	return len(src)
}

// commentEnd returns the end of the comment at the slash src[i], or i+1 if it starts none.
func commentEnd(src []byte, i int) int {
	switch rest := src[i+1:]; {
	case len(rest) > 0 && rest[0] == '/':
		if n := bytes.IndexByte(rest, '\n'); n >= 0 {
			return i + 1 + n
		}
	case len(rest) > 0 && rest[0] == '*':
		if n := bytes.Index(rest[1:], []byte("*/")); n >= 0 {
			return i + len("/*") + n + len("*/")
		}
	default:
		return i + 1
	}
	return len(src)
}

// quoteEnd returns the end of the string or rune literal that starts at src[i].
func quoteEnd(src []byte, i int) int {
	quote := src[i]
	for i++; i < len(src); i++ {
		if src[i] == quote {
			return i + 1
		} else if src[i] == '\\' && quote != '`' {
			i++
		}
	}
	return len(src)
}

func appendLineBreaks(out, skipped []byte) []byte {
	for range bytes.Count(skipped, []byte("\n")) {
		out = append(out, '\n')
	}
	return out
}

func trimSpace(text []byte) []byte { return bytes.TrimRight(text, " \t\r\n") }

func endsWithWord(text []byte, word string) bool {
	before, ok := bytes.CutSuffix(trimSpace(text), []byte(word))
	if !ok || len(before) == 0 {
		return ok
	}
	b := before[len(before)-1]
	inIdentifier := b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	return !inIdentifier
}
