package report

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/wholefile"
)

// A Trace writes down every case with its verdict, and every scenario that was run, for those who wonder why a verdict is what it is.
// It stays in memory until it is saved, since a late case may show that an early one has a secret.
type Trace struct {
	path string

	mu sync.Mutex
	// scenarios are compressed.
	scenarios [][]byte
}

// NewTrace returns a trace that is to be saved in the folder out.
func NewTrace(out string) (*Trace, error) {
	t := &Trace{path: filepath.Join(out, traceName)}
	return t, mayReplace(t.path)
}

// Add is safe for concurrent use.
func (t *Trace) Add(order protocol.Order, ran *trace.Trace) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "=== %s took %s at %+v %s\n", time.Now().Format(time.TimeOnly), ran.Took.Round(time.Millisecond), order.Pace, ran.Broken)
	for i, result := range ran.Steps {
		step := order.Scenario[i]
		fmt.Fprintf(&text, "--- %s %s%s: %s in %s, busy %s, pause %s %s\n", step.Verb, step.Trigger, step.Hold.What,
			result.End, result.Took.Round(time.Millisecond), result.Busy.Round(time.Millisecond), result.Pause, result.Reason)
		for _, document := range step.Objects {
			if !bytes.Contains(document, []byte(`"kind":"Secret"`)) {
				fmt.Fprintf(&text, "object %s\n", document)
			}
		}
		for _, r := range result.Requests {
			fmt.Fprintf(&text, "request %5dms %s %d changed=%t %s\n", r.At.Milliseconds(), r.Target(), r.Code, r.Changed, r.Error)
		}
		for _, d := range result.Denials {
			fmt.Fprintf(&text, "denial  %5dms %s granted=%t\n", d.At.Milliseconds(), d.Target(), d.Granted)
		}
		if step.Fault != nil {
			fmt.Fprintf(&text, "fault %+v injected=%t\n", *step.Fault, result.FaultInjected)
		}
		for _, v := range result.Versions {
			fmt.Fprintf(&text, "version %5dms %s by %s deleted=%t\n", v.At.Milliseconds(), v.Ref, v.Writer, v.Deleted)
		}
		for _, address := range result.Dials {
			fmt.Fprintf(&text, "dial %s\n", address)
		}
		for _, line := range result.Log {
			fmt.Fprintf(&text, "log %s\n", line)
		}
	}
	packed := bytes.Clone(s2.Encode(nil, text.Bytes()))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scenarios = append(t.scenarios, packed)
}

// Save writes the file, with mask applied to each scenario. The cases are masked already.
func (t *Trace) Save(cases []finding.CaseResult, mask func(string) string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := mayReplace(t.path); err != nil {
		return err
	}
	return wholefile.Stream(t.path, func(w io.Writer) error {
		if _, err := io.WriteString(w, verdictsOf(cases)); err != nil {
			return err
		}
		for _, packed := range t.scenarios {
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

func verdictsOf(cases []finding.CaseResult) string {
	var text strings.Builder
	fmt.Fprintf(&text, "=== %s\n", count(len(cases), "verdict"))
	for _, c := range cases {
		fmt.Fprintln(&text, oneLine(strings.TrimSpace(fmt.Sprintf("case %s %s: %s %s %s", c.ID, c.Verdict, c.Check, c.Kind, c.Field))))
		for _, step := range c.Steps {
			fmt.Fprintln(&text, "  step   ", oneLine(step))
		}
		if c.Reason != "" {
			fmt.Fprintln(&text, "  reason ", oneLine(c.Reason))
		}
		if c.Symptom != "" {
			fmt.Fprintln(&text, "  symptom", oneLine(c.Symptom))
		}
	}
	return text.String()
}
