package lsp

import (
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"github.com/ctrlvet/ctrlvet/internal/check"
)

// An encoding is the unit in which the editor counts columns.
type encoding protocol.PositionEncodingKind

const (
	utf8Bytes  = encoding(protocol.PositionEncodingKindUTF8)
	utf16Units = encoding(protocol.PositionEncodingKindUTF16)
	codePoints = encoding(protocol.PositionEncodingKindUTF32)
)

func isKnownEncoding(kind protocol.PositionEncodingKind) bool {
	return encoding(kind) == utf8Bytes || encoding(kind) == utf16Units || encoding(kind) == codePoints
}

// position converts a line and a byte column, which count from 1. Without the file, it takes each byte for a character.
func (e encoding) position(file *check.File, line, column int) protocol.Position {
	character := column - 1
	if before, _, ok := file.SplitLine(line, column); ok {
		character = e.length(before)
	}
	return protocol.Position{Line: uint32(max(line-1, 0)), Character: uint32(max(character, 0))}
}

func (e encoding) positionAt(file *check.File, offset int) protocol.Position {
	line, column := file.Position(offset)
	return e.position(file, line, column)
}

func (e encoding) length(text string) int {
	switch e {
	case utf8Bytes:
		return len(text)
	case codePoints:
		return utf8.RuneCountInString(text)
	}
	return len(utf16.Encode([]rune(text)))
}
