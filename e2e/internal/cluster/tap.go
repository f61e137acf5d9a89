package cluster

import (
	"net/http"
	"slices"
)

// A Tap sits between the code under proof and the server. It puts a competing
// write at an exact point, and records how the server answers. It changes no
// request or response. Writes must come from the test's goroutine.
type Tap struct {
	beforeNextWrite func()
	answers         []int
}

// BeforeNextWrite holds the code's next write until compete has returned.
// So compete runs after every read that the write is based on.
func (t *Tap) BeforeNextWrite(compete func()) { t.beforeNextWrite = compete }

// Answers returns the HTTP status of each of the code's writes so far.
func (t *Tap) Answers() []int { return slices.Clone(t.answers) }

func (t *Tap) wrap(next http.RoundTripper) http.RoundTripper { return tappedTransport{t, next} }

type tappedTransport struct {
	tap  *Tap
	next http.RoundTripper
}

func (t tappedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	if compete := t.tap.beforeNextWrite; compete != nil {
		t.tap.beforeNextWrite = nil
		compete()
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		t.tap.answers = append(t.tap.answers, resp.StatusCode)
	}
	return resp, err
}
