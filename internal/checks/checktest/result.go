package checktest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// A Result is that of a run. It is empty if Err says why nothing could be tested.
type Result struct {
	*finding.Result
	Err error

	mu sync.Mutex
	// names has the name of each symptom by its id.
	names map[string]string
}

// Expect fails unless want has just the lines of the [Result.Summary], in any order and with "; " between
// them. So a surplus finding fails like a missing one. Each of says must be somewhere in the [Result.Text].
func (r *Result) Expect(t *testing.T, want string, says ...string) {
	t.Helper()
	if got := r.Summary(); !sets.New(got...).Equal(sets.New(strings.Split(want, "; ")...)) {
		t.Errorf("got  %s\nwant %s\n%s", strings.Join(got, "; "), want, r.Text())
		return
	}
	r.expectText(t, says)
}

// ExpectFindings is Expect for the [Result.Findings].
func (r *Result) ExpectFindings(t *testing.T, want []string, says ...string) {
	t.Helper()
	if got := r.Findings(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\n%s", got, want, r.Text())
		return
	}
	r.expectText(t, says)
}

func (r *Result) expectText(t *testing.T, says []string) {
	t.Helper()
	for _, part := range says {
		if !strings.Contains(r.Text(), part) {
			t.Errorf("want %q in:\n%s", part, r.Text())
		}
	}
}

// Summary has these lines, each once:
//
//	error: SYMPTOM, warning: SYMPTOM   a confirmed violation, by its [check.Violation.Symptom]
//	waived: WAIVER                     a waiver excused something
//	refused, inconclusive              a case ended so, and no waiver says why
//	flaky                              a violation did not reproduce
//	passed                             none of those, and some case was judged
//	skipped                            no case was judged
//	untestable                         the run did not get past the sample
func (r *Result) Summary() []string {
	lines := sets.New[string]()
	for _, s := range r.Symptoms {
		lines.Insert(r.lineOf(s))
	}
	for _, w := range r.Waived {
		lines.Insert("waived: " + w.Waiver)
	}
	if len(r.Flaky) > 0 {
		lines.Insert("flaky")
	}
	otherwise := "skipped"
	for _, c := range r.Results {
		isWaived := slices.ContainsFunc(r.Waived, func(w finding.Waived) bool { return w.Evidence == c.Reason })
		if c.Verdict != "" && c.Passed {
			otherwise = "passed"
		} else if c.Verdict != "" && c.Symptom == "" && !isWaived {
			lines.Insert(c.Verdict)
		}
	}
	if r.Err != nil {
		otherwise = "untestable"
	}
	if lines.Len() == 0 {
		lines.Insert(otherwise)
	}
	return sets.List(lines)
}

func (r *Result) lineOf(s finding.Symptom) string {
	return fmt.Sprintf("%s: %s", s.Severity, cmp.Or(r.names[s.ID], s.ID))
}

// Findings has the symptoms that [finding.Group] puts together, as Expect spells them.
func (r *Result) Findings() (findings []string) {
	for _, group := range finding.Group(r.Symptoms) {
		var lines []string
		for _, s := range group {
			lines = append(lines, r.lineOf(s))
		}
		slices.Sort(lines)
		findings = append(findings, strings.Join(lines, "; "))
	}
	slices.Sort(findings)
	return findings
}

// Text is what the run tells its user.
func (r *Result) Text() string {
	if r.Err != nil {
		return r.Err.Error()
	}
	var text strings.Builder
	for _, s := range r.Symptoms {
		fmt.Fprintf(&text, "%s %s\n  fields: %v\n  fix: %s\n", s.ID, s.Message, s.Fields, s.Fix)
		for _, o := range s.Objects {
			fmt.Fprintf(&text, "  %s %s %s: want %v, got %v\n", o.Kind, o.Name, o.Path, o.Want, o.Got)
		}
		for _, line := range slices.Concat(s.Log, s.Status) {
			fmt.Fprintf(&text, "  %s\n", line)
		}
		if s.LastError != "" {
			fmt.Fprintf(&text, "  last error: %s\n", s.LastError)
		}
		if s.Cause.ID != "" {
			fmt.Fprintf(&text, "  cause: %s\n", s.Cause.Message)
		}
	}
	for _, w := range r.Waived {
		fmt.Fprintf(&text, "waived: %s: %s\n", w.Waiver, w.Evidence)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "note: %s\n", note)
	}
	for _, s := range r.Skipped {
		fmt.Fprintf(&text, "skipped: %s\n", s.Reason)
	}
	for _, c := range r.Results {
		if c.Verdict != "" {
			fmt.Fprintf(&text, "[%s] %s: %s\n", strings.Join(c.Steps, "; "), c.Verdict, c.Reason)
		}
	}
	return text.String()
}

// notingNames has a check leave the names of its symptoms here, since a result keeps only their ids.
func (r *Result) notingNames(chk check.Check) *check.Check {
	note := func(env check.Env, v check.Violation) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, kind := range []string{"", env.Ref.GroupKind().String()} {
			r.names[finding.ID(chk.Name, kind, v.Severity, v.Symptom)] = v.Symptom
		}
	}
	judge := chk.Judge
	chk.Judge = func(env check.Env, c check.Case) check.Verdict {
		verdict := judge(env, c)
		for _, v := range verdict.Violations {
			note(env, v)
		}
		if c.Seen != nil {
			note(env, *c.Seen)
		}
		return verdict
	}
	return &chk
}
