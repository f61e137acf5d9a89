package manifest

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unicode/utf16"
)

// toUTF8 drops a byte order mark. PowerShell saves UTF-16, which kubectl accepts.
func toUTF8(content []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(content, []byte("\ufeff"))
	}
	units := make([]uint16, len(content)/2-1)
	for i := range units {
		units[i] = order.Uint16(content[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// withoutSchemas empties the lines below the keys that make up nearly all of a CRD or ClusterServiceVersion, and that nothing here reads.
// In block style, indentation alone says where a value ends. If the rest needed those lines, as for an anchor, it no longer parses.
func withoutSchemas(content []byte) string {
	var out strings.Builder
	below := -1 // the indentation of the key whose value is being dropped
	for line := range bytes.Lines(content) {
		indent := 0
		for indent < len(line) && line[indent] == ' ' {
			indent++
		}
		if below >= 0 && (indent > below || indent == len(line) || strings.IndexByte("#\r\n", line[indent]) >= 0) {
			out.WriteByte('\n')
			continue
		}
		below = -1
		if key := bytes.TrimSpace(line); string(key) == "openAPIV3Schema:" || string(key) == "customresourcedefinitions:" {
			below = indent
		}
		out.Write(line)
	}
	return out.String()
}

// documents splits a stream as kubectl does, and gives each part with the number of lines before it.
func documents(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var start, end, linesBefore, lines int
		for line := range strings.Lines(text) {
			if rest, ok := strings.CutPrefix(line, "---"); ok && (rest == "" || rest[0] <= ' ') && !strings.HasPrefix(text[start:], "%") {
				if !yield(linesBefore, text[start:end]) {
					return
				}
				start, linesBefore = end, lines
			}
			end, lines = end+len(line), lines+1
		}
		yield(linesBefore, text[start:])
	}
}

// matters is true of all YAML that holds anything that a Set keeps.
func matters(text string) bool {
	return containsAny(text, "verbs", "Role", "containers", "CustomResourceDefinition", "subresources", "WebhookConfiguration", "clientConfig", "/rules", "/webhooks/")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// words splits text into what may be names of groups, resources, kinds and paths.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`,:=[]{}()|", r) })
}
