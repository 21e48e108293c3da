package report

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// These are the sentences that all views share. None of them is escaped yet.

func (r view) verdict() string {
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

func (r view) figures() string {
	s := r.Summary
	return fmt.Sprintf("%s in %s on %s: %d judged, %d refused, %d inconclusive.", count(s.Cases, "case"),
		time.Duration(s.WallSeconds)*time.Second, count(s.Workers, "worker"), s.Cases-s.Refused-s.Inconclusive, s.Refused, s.Inconclusive)
}

// caveats are what a reader of the verdict must know too.
func (r view) caveats() (caveats []string) {
	if r.Shard != nil {
		caveats = append(caveats, fmt.Sprintf("This is shard %d of %d; seatrial merge joins them.", r.Shard.Index, r.Shard.Count))
	}
	if r.Summary.FromRecording {
		caveats = append(caveats, "This was judged from a recording. The time and the workers are those of the recorded run.")
	}
	if r.Summary.Stopped != "" {
		caveats = append(caveats, "Not every case was run: "+r.Summary.Stopped+".")
	}
	if r.Summary.Lost != "" {
		caveats = append(caveats, "Not every case has a verdict: "+r.Summary.Lost+".")
	}
	if r.Summary.Misconfigured != "" {
		caveats = append(caveats, "The run cannot pass: "+strings.TrimSuffix(r.Summary.Misconfigured, ".")+".")
	}
	return caveats
}

func blockedInWords(b finding.Blocked) string {
	return fmt.Sprintf("For %s %s the operator tries to reach %s. Nothing answers there, so whatever it would do after an answer is not tested.",
		b.Kind, b.Name, strings.Join(b.Addresses, ", "))
}

// servicesEntry is where to begin, in seatrial.yaml, to answer for the addresses. It is empty if they are all execs.
func servicesEntry(b finding.Blocked) string {
	var hosts, replies []string
	for _, address := range b.Addresses {
		address, path, hasPath := strings.Cut(address, "/")
		if dialled, err := netip.ParseAddrPort(address); err == nil && trace.PodRange.Contains(dialled.Addr()) {
			address = fmt.Sprint(protocol.Pods, ":", dialled.Port())
		} else if first, rest, _ := strings.Cut(address, "."); podName.MatchString(first) && strings.Contains(rest, ".svc") {
			address = "*." + rest
		}
		if _, err := protocol.ParseHost(address); err != nil {
			continue
		}
		if hosts = append(hosts, strconv.Quote(address)); hasPath {
			replies = append(replies, fmt.Sprintf("      - {path: %q, body: {}}\n", "/"+path))
		}
	}
	if len(hosts) == 0 {
		return ""
	}
	if len(replies) == 0 {
		replies = []string{"      - {path: /health, body: {ok: true}}\n"}
	}
	return fmt.Sprintf("services:\n  - hosts: [%s]\n    replies:  # or command: [a server that listens on 127.0.0.1:$PORT]\n%s",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(hosts))), ", "), strings.Join(slices.Compact(slices.Sorted(slices.Values(replies))), ""))
}

var podName = regexp.MustCompile(`-\d+$`)

// extent says how much a check tested, or why it did not.
func extent(c finding.Check) string {
	var parts []string
	if c.Skipped != "" {
		parts = append(parts, "switched off: "+c.Skipped)
	} else if c.Judged > 0 || c.Reason != "" || len(c.NotApplicable) == 0 {
		parts = append(parts, checkFigures(c))
	}
	for _, kind := range slices.Sorted(maps.Keys(c.NotApplicable)) {
		parts = append(parts, fmt.Sprintf("not applicable to %s: %s", kind, c.NotApplicable[kind]))
	}
	return strings.Join(parts, "; ")
}

// checkFigures add up to the summary's, but for those that count under another check.
func checkFigures(c finding.Check) string {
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

func flakyInWords(f finding.Flaky) string {
	text := strings.TrimPrefix(f.Field+": "+f.Message, ": ")
	if f.Reason != "" {
		text += " (Its confirmation could not tell: " + f.Reason + ".)"
	}
	return text
}

func headline(s finding.Symptom) string {
	const mostFields = 6
	return strings.TrimPrefix(firstFew(s.Fields, mostFields)+": "+s.Message, ": ")
}

// inOneLine is for a finding that does not count. It still names each symptom, since users store their ids.
func inOneLine(f finding.Finding) string {
	var others []string
	for _, s := range f.Symptoms {
		if s.ID != f.ID {
			others = append(others, s.ID)
		}
	}
	if len(others) == 0 {
		return headline(f.Symptom)
	}
	return headline(f.Symptom) + " With " + strings.Join(others, ", ") + "."
}

func firstFew(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

const flakyIntro = "Seen once, and not again in a confirmation with longer waits. These are no findings."

// inFull is the finding as the terminal has it, without colour. Control characters are spelled out.
func inFull(f finding.Finding) string {
	var text strings.Builder
	NewPrinter(&text).Finding(f)
	return text.String()
}
