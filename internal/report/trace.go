package report

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/seatrial/seatrial/internal/trial"
)

// A Trace writes down every case, for those who wonder why a verdict is what it is.
// It stays in memory until it is saved, since a late case may show that an early one has a secret.
type Trace struct {
	path string

	mu sync.Mutex
	// cases are compressed.
	cases [][]byte
}

// NewTrace returns a trace that is to be saved in the folder out.
func NewTrace(out string) (*Trace, error) {
	t := &Trace{path: filepath.Join(out, traceName)}
	return t, mayReplace(t.path)
}

// Add is safe for concurrent use.
func (t *Trace) Add(order trial.Order, recording *trial.Recording) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "=== %s took %s at %+v %s\n", time.Now().Format(time.TimeOnly), recording.Took.Round(time.Millisecond), order.Pace, recording.Broken)
	for i, record := range recording.Steps {
		step := order.Case[i]
		fmt.Fprintf(&text, "--- %s %s%s: %s in %s, busy %s, pause %s %s\n", step.Verb, step.Means, step.Hold.What,
			record.End, record.Took.Round(time.Millisecond), record.Busy.Round(time.Millisecond), record.Pause, record.Reason)
		for _, document := range step.Objects {
			if !bytes.Contains(document, []byte(`"kind":"Secret"`)) {
				fmt.Fprintf(&text, "object %s\n", document)
			}
		}
		for _, r := range record.Requests {
			fmt.Fprintf(&text, "request %5dms %s %d changed=%t %s\n", r.At.Milliseconds(), r.Target(), r.Code, r.Changed, r.Error)
		}
		for _, d := range record.Denials {
			fmt.Fprintf(&text, "denial  %5dms %s lent=%t\n", d.At.Milliseconds(), d.Target(), d.Lent)
		}
		if step.Fault != nil {
			fmt.Fprintf(&text, "fault %+v struck=%t\n", *step.Fault, record.Struck)
		}
		for _, v := range record.Versions {
			fmt.Fprintf(&text, "version %5dms %s by %s deleted=%t\n", v.At.Milliseconds(), v.Ref, v.Writer, v.Deleted)
		}
		for _, address := range record.Dials {
			fmt.Fprintf(&text, "dial %s\n", address)
		}
		for _, line := range record.Log {
			fmt.Fprintf(&text, "log %s\n", line)
		}
	}
	packed := bytes.Clone(s2.Encode(nil, text.Bytes()))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cases = append(t.cases, packed)
}

// Save writes the file, with mask applied to each case.
func (t *Trace) Save(mask func(string) string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := mayReplace(t.path); err != nil {
		return err
	}
	return streamWhole(t.path, func(w io.Writer) error {
		for _, packed := range t.cases {
			text, err := s2.Decode(nil, packed)
			if err == nil {
				_, err = io.WriteString(w, Plain(mask(string(text))))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
