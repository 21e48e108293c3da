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
	return caveats
}

func (r *Report) coverageInWords() string {
	return fmt.Sprintf("%d of %s (%d%%)", covered(r.Coverage), count(len(r.Coverage), "field"), r.percentCovered())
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
	} else if c.Judged > 0 || len(c.NotApplicable) == 0 {
		parts = append(parts, count(c.Judged, "case")+" judged")
	}
	for _, kind := range slices.Sorted(maps.Keys(c.NotApplicable)) {
		parts = append(parts, fmt.Sprintf("not applicable to %s: %s", kind, c.NotApplicable[kind]))
	}
	return strings.Join(parts, "; ")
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
