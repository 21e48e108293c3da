package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
)

// These are the sentences that all views share. None of them is escaped yet.

func (r *Report) verdict() string {
	if !r.Conclusive() {
		return "Nothing was tested"
	}
	verdict := count(r.Count(check.Error), "error") + ", " + count(r.Count(check.Warning), "warning")
	for _, other := range []struct {
		n    int
		word string
	}{{len(r.Accepted), "accepted"}, {len(r.Baseline.Known), "known"}, {len(r.Baseline.Fixed), "fixed"}} {
		if other.n > 0 {
			verdict += fmt.Sprintf(", %d %s", other.n, other.word)
		}
	}
	if !r.Failed() && r.Shortfall() != nil {
		verdict += ", but too little was tested"
	}
	return verdict
}

func (s Summary) figures() string {
	return fmt.Sprintf("%s in %s on %s: %d judged, %d refused, %d inconclusive.", count(s.Cases, "case"),
		time.Duration(s.WallSeconds)*time.Second, count(s.Workers, "worker"), s.Cases-s.Refused-s.Inconclusive, s.Refused, s.Inconclusive)
}

// caveats are what a reader of the verdict must know too.
func (r *Report) caveats() (caveats []string) {
	if r.Shard != nil {
		caveats = append(caveats, fmt.Sprintf("This is shard %d of %d; seatrial merge joins them.", r.Shard.Index, r.Shard.Count))
	}
	if r.Summary.Stopped != "" {
		caveats = append(caveats, "Not every case was run: "+r.Summary.Stopped+".")
	}
	if r.Summary.Lost != "" {
		caveats = append(caveats, "Not every case has a verdict: "+r.Summary.Lost+".")
	}
	return caveats
}

func (r *Report) coverageInWords() string {
	return fmt.Sprintf("%d of %s (%d%%)", r.covered(), count(len(r.specFields()), "field"), r.percentCovered())
}

func (b Blocked) inWords() string {
	return fmt.Sprintf("For %s %s the operator tries to reach %s. No application runs in simulated pods, so whatever it would do after an answer is not tested.",
		b.Kind, b.Name, strings.Join(b.Addresses, ", "))
}

// extent says how much a check tested, or why it did not.
func (c Check) extent() string {
	var parts []string
	if c.Skipped != "" {
		parts = append(parts, "switched off: "+c.Skipped)
	} else if c.Judged > 0 || c.Reason != "" || len(c.NotApplicable) == 0 {
		parts = append(parts, c.figures())
	}
	for _, kind := range slices.Sorted(maps.Keys(c.NotApplicable)) {
		parts = append(parts, fmt.Sprintf("not applicable to %s: %s", kind, c.NotApplicable[kind]))
	}
	return strings.Join(parts, "; ")
}

// figures add up to the summary's, but for those that count under another check.
func (c Check) figures() string {
	own := c.Cases - c.Refused - c.Inconclusive
	text := count(c.Judged, "case") + " judged"
	if shared := c.Judged - own; shared > 0 && c.Cases > 0 {
		text = fmt.Sprintf("%s judged (and %d that count under another check)", count(own, "case"), shared)
	}
	if c.Refused > 0 {
		text += fmt.Sprintf(", %d refused", c.Refused)
	}
	if c.Inconclusive > 0 {
		text += fmt.Sprintf(", %d inconclusive", c.Inconclusive)
	}
	switch {
	case c.Reason == "":
		return text
	case c.Judged > 0:
		return text + "; it judged only the resource's own labels and annotations: " + c.Reason
	}
	return text + ": " + c.Reason
}

func (f Flaky) inWords() string {
	text := strings.TrimPrefix(f.Field+": "+f.Message, ": ")
	if f.Reason != "" {
		text += " (Its confirmation could not tell: " + f.Reason + ".)"
	}
	return text
}

func (f Finding) headline() string {
	return strings.TrimPrefix(strings.Join(f.Fields, ", ")+": "+f.Message, ": ")
}

// inFull is the finding as the terminal has it, without colour. Control characters are spelled out.
func (f Finding) inFull() string {
	var text strings.Builder
	NewPrinter(&text).Finding(f)
	return text.String()
}
