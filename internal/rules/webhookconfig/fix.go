package webhookconfig

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/model/serving"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A fault is one thing that is wrong with the hooks of a path.
type fault struct {
	Level   finding.Level
	Message string
	Says    string         // what the hook does, for the trace
	Trace   []finding.Step // what the handler does
	Mend    mend
}

// conclude places a fault at the first marker, or else at the registration. The endpoint may be nil if there is a marker.
func (f fault) conclude(route *serving.Route, endpoint *serving.Endpoint) finding.Conclusion {
	hook := route.Hooks[0]
	c := finding.Conclusion{Level: f.Level, Message: f.Message, Trace: []finding.Step{hook.Step(f.Says)}}
	if endpoint != nil {
		note := "the handler is registered here"
		if !endpoint.Served {
			note = "this builder is given no handler for it"
		} else if endpoint.Path != "" {
			note = "this serves " + endpoint.Path
		}
		c.At, c.Trace = endpoint.At, append(c.Trace, finding.StepAt(endpoint.At, note))
	}
	c.Trace = append(c.Trace, f.Trace...)
	if hook.Marker == nil {
		c.NoFix = "the webhook is configured in YAML, which ctrlvet does not edit"
		return c
	}
	m := hook.Marker
	c.At = m.At
	switch change, err := f.Mend(marker.Use{Arguments: m.Arguments}); {
	case err != nil:
		c.NoFix = err.Error()
	case len(route.Hooks) > 1 && route.Hooks[1].Marker != nil:
		c.NoFix = "several markers have this path"
	default:
		edit := patch.Edit{Start: int(change.pos), End: int(change.end), New: change.text}
		c.CommentFix = &rewrite.CommentFix{Description: change.description + ". Then generate the manifests again.", File: m.At.File, Edits: []patch.Edit{edit}}
	}
	return c
}

// A mend works out the change to a marker, or why there is none.
type mend func(m marker.Use) (change, error)

type change struct {
	pos, end          token.Pos
	text, description string
}

func withhold(reason string) mend {
	return func(marker.Use) (change, error) { return change{}, errors.New(reason) }
}

func replace(name, value string) mend {
	return func(m marker.Use) (change, error) {
		a := m.Argument(name)
		if len(a.Items) != 1 || strings.Contains(a.Items[0].Text, "/") && name != "path" {
			return change{}, fmt.Errorf("it is not clear which of the marker's %s to replace", name)
		}
		return change{a.Items[0].Pos, a.Items[0].End, a.Spelling(value), fmt.Sprintf("Set %s=%s in the marker", name, a.Spelling(value))}, nil
	}
}

func add(name, item string) mend {
	return func(m marker.Use) (change, error) {
		pos, text := m.Argument(name).Adding(item)
		return change{pos, pos, text, fmt.Sprintf("Add %s to the marker's %s", item, name)}, nil
	}
}

func remove(name, item string) mend {
	return func(m marker.Use) (change, error) {
		items, description := m.Argument(name).Items, fmt.Sprintf("Remove %s from the marker's %s", item, name)
		switch i := slices.IndexFunc(items, func(it marker.Item) bool { return strings.EqualFold(it.Text, item) }); {
		case i < 0 || len(items) == 1:
			return change{}, fmt.Errorf("the marker's %s do not list %s beside others", name, item)
		case i == 0:
			return change{items[0].Pos, items[1].Pos, "", description}, nil
		default:
			return change{items[i-1].End, items[i].End, "", description}, nil
		}
	}
}
