package cache

import (
	"crypto/sha256"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// A Key is a hash.
type Key [sha256.Size]byte

// Unlike gob, CBOR gives equal values equal bytes, and costs nothing extra for a small one. The options are valid.
var (
	encoder, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoder, _ = cbor.DecOptions{
		UTF8: cbor.UTF8DecodeInvalid, MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
)

// Encode returns the bytes of a value's exported fields. It panics if their type is not plain data.
func Encode(value any) []byte {
	data, err := encoder.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// MustDecode fills what into points to from a part of an entry. That has been verified, so a failure is a bug.
func MustDecode(data []byte, into any) {
	if err := decoder.Unmarshal(data, into); err != nil {
		panic(err)
	}
}

// KeyOf returns the hash of some plain values.
func KeyOf(parts ...any) Key { return sha256.Sum256(Encode(parts)) }

// Load decodes an entry, and reports whether there is one.
func (s *Store) Load(key Key, into any) bool { return decoder.Unmarshal(s.Get(key), into) == nil }

// Save encodes an entry.
func (s *Store) Save(key Key, value any) {
	if s != nil {
		s.Put(key, Encode(value))
	}
}
