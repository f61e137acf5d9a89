package marker

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Flaw is an item of an RBAC marker that controller-gen copies into the role, where it matches no request.
type Flaw struct {
	Argument string
	Item
	Reason string
	Meant  []string // what should stand in its place, or nil if that is not clear
}

var (
	version  = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d+)?$`)
	nameList = regexp.MustCompile(`^[\w*./-]+(\s*[;,]\s*[\w*./-]+)+$`)
	remarked = regexp.MustCompile(`^([\w*./-]+)\s+(//|#)`)
	// Authorizers may be asked for any verb, so only these are known to be misspelt.
	verbs = strings.Fields("get list watch create update patch delete deletecollection")
)

// Flaws returns what the text of an RBAC marker shows to grant nothing.
func Flaws(u Use) (flaws []Flaw) {
	if u.Err != nil {
		return nil
	}
	for _, name := range []string{"groups", "resources", "verbs"} {
		argument := u.Argument(name)
		if name == "groups" && len(u.Values(name)) == 0 && len(u.Values("resources")) > 0 {
			flaw := Flaw{Argument: name, Item: Item{Pos: u.Pos, End: u.End}, Reason: `it names no group, and the core group is written ""`}
			if argument != nil && !argument.Braced {
				flaw.Item, flaw.Meant = Item{Pos: argument.Pos, End: argument.End}, []string{""}
			}
			flaws = append(flaws, flaw)
		}
		if argument == nil {
			continue
		}
		for _, item := range argument.Items {
			if item.Uncut != "" {
				flaws = append(flaws, Flaw{name, item, fmt.Sprintf("%q is cut to %q by the space after it", item.Uncut, item.Text), []string{item.Uncut}})
			} else if reason, meant := flawOf(name, item.Text); reason != "" {
				flaws = append(flaws, Flaw{name, item, fmt.Sprintf("%q %s", item.Text, reason), meant})
			}
		}
	}
	return flaws
}

func flawOf(argument, item string) (reason string, meant []string) {
	switch lower := strings.ToLower(item); {
	case nameList.MatchString(item):
		return "is quoted as one name", strings.FieldsFunc(item, func(r rune) bool { return strings.ContainsRune(";, \t", r) })
	case remarked.MatchString(item):
		return "takes in the remark that follows it", nil
	case strings.ContainsAny(item, " \t'"):
		return "is taken as one name", nil
	case argument == "groups" && version.MatchString(item):
		return "names a version, where only the group belongs", []string{version.ReplaceAllString(item, "")}
	case argument == "resources" && strings.HasSuffix(item, "/*"):
		return "matches no subresource: each must be named", nil
	case lower != item && (argument != "verbs" || slices.Contains(verbs, lower)) && !strings.ContainsAny(item, "${"):
		if argument == "groups" && lower == "core" {
			lower = ""
		}
		return "is not in lower case", []string{lower}
	}
	return "", nil
}
