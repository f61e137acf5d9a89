package kube

import (
	"go/types"
	"strings"
)

// A ClockUse is what a library function has to do with the current time.
type ClockUse uint8

// The uses. With the zero value, the result of a function is not known to change with the time.
const (
	GivesInstant  ClockUse = iota + 1 // returns the time, with parts of a second that JSON keeps
	GivesSecond                       // returns the time in a form that JSON cuts to whole seconds
	KeepsInstant                      // its result is as exact as its arguments
	KeepsSecond                       // its result keeps the whole seconds of its arguments
	KeepsByLayout                     // its second argument says what it keeps of the first
)

// ClockUseOf says what fn has to do with the current time.
func ClockUseOf(fn types.Object) ClockUse {
	switch strings.TrimPrefix(Name(fn), "k8s.io/apimachinery/pkg/apis/") {
	case "time.Now", "time.Since", "time.Until", "meta/v1.NowMicro":
		return GivesInstant
	case "meta/v1.Now":
		return GivesSecond
	case "time.Time.UTC", "time.Time.Local", "time.Time.Add", "time.Time.String", "time.Time.UnixNano", "time.Time.UnixMicro", "time.Time.UnixMilli",
		"time.Duration.String", "meta/v1.NewMicroTime", "fmt.Sprint", "fmt.Sprintf", "strconv.FormatInt", "k8s.io/utils/ptr.To":
		return KeepsInstant
	case "time.Time.Unix", "meta/v1.NewTime", "meta/v1.Time.Rfc3339Copy":
		return KeepsSecond
	case "time.Time.Format":
		return KeepsByLayout
	}
	return 0
}

// KeepsWholeSeconds reports whether t is the timestamp that JSON cuts to whole seconds.
func KeepsWholeSeconds(t types.Type) bool { return Is(t, MetaPath, "Time") }
