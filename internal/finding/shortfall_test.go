package finding

import (
	"strings"
	"testing"
)

// covering is a run of the check update over a field for each letter: e had an effect, r was refused,
// i stayed inconclusive, b was blocked, u was not tried, and m are the resource's labels, with an effect.
func covering(letters string) *Report {
	r := &Report{Checks: []Check{{Name: "update", Judged: strings.Count(letters, "e") + strings.Count(letters, "m"), OfMetadata: strings.Count(letters, "m")}}}
	for _, letter := range letters {
		r.Coverage = append(r.Coverage, map[rune]Coverage{
			'e': {Field: "spec.a", Outcome: Effect},
			'r': {Field: "spec.a", Outcome: Refused, Reason: "it is immutable"},
			'i': {Field: "spec.a", Outcome: Inconclusive, Reason: "it makes no children"},
			'b': {Field: "spec.a", Outcome: Inconclusive, Reason: "it needs web:80", BlockedOn: "web:80"},
			'u': {Field: "spec.a", Outcome: Untried, Reason: "the budget ran out"},
			'm': {Field: "metadata.labels", Outcome: Effect},
		}[letter])
	}
	return r
}

func TestAPassIsEarned(t *testing.T) {
	floor := func(percent int) func(*Report) { return func(r *Report) { r.Gate.MinCoverage = &percent } }
	with := func(c Check) func(*Report) { return func(r *Report) { r.Checks = append(r.Checks, c) } }
	for _, test := range []struct {
		name, fields string
		change       func(*Report)
		want         string
	}{
		{"a field is judged", "eruu", nil, ""},
		{"labels are no coverage", "mi", with(Check{Name: "drift", Judged: 2}), "no field of the spec was judged, of 1 tried. Most often, it makes no children"},
		{"all are blocked", "mbb", nil, "it needs web:80"},
		{"all are refused", "rr", nil, "it is immutable"},
		{"none is tried", "mu", nil, "none was tried: the budget ran out"},
		{"the schema has none", "m", nil, "its schema has none"},
		{"a floor of 0 still wants one", "i", floor(0), "no field of the spec"},
		{"only labels were asked for", "mu", func(r *Report) { r.Summary.Focus = []string{"metadata.labels"} }, ""},
		{"no edits were asked for", "uu", func(r *Report) { r.Checks = []Check{{Name: "drift", Judged: 2}} }, ""},
		{"half are inconclusive", "eiuu", nil, ""},
		{"most are inconclusive", "meiiu", nil, "2 of the 3 fields tried stayed inconclusive"},
		{"most are blocked", "ebbb", nil, ""},
		{"blocked ones hide no others", "eiibbbb", nil, "--min-coverage 14"},
		{"a floor of one's own", "eii", floor(0), ""},
		{"at the floor", "meu", floor(50), ""},
		{"below the floor", "meu", floor(51), "1 of 2 fields (50%)"},
		{"--since has selected no edit", "uu", func(r *Report) {
			r.Summary.Selected, r.Checks = true, []Check{{Name: "drift", Judged: 2}}
			floor(50)(r)
		}, ""},
		{"most of what it has selected is inconclusive", "eiiu", func(r *Report) { r.Summary.Selected = true }, "2 of the 3 fields tried"},
		{"what it has selected is below the floor", "eruu", func(r *Report) { r.Summary.Selected = true; floor(51)(r) }, "1 of 2 fields (50%)"},
		{"a named check is idle", "e", with(Check{Name: "ready", Named: true, NotApplicable: map[string]string{"Store": "no pods"}}), "--checks names ready, which judged nothing: no pods"},
		{"a check of a plain run is idle", "e", with(Check{Name: "ready"}), ""},
		{"a case is lost", "e", func(r *Report) { r.Summary.Lost = "the worker died" }, "the worker died; run it again"},
		{"a recording lacks a trace", "e", func(r *Report) { r.Summary.Lost, r.Summary.FromRecording = "it lacks one", true }, "it lacks one; record it again"},
		{"a shard is gated at the merge", "i", func(r *Report) { r.Shard = &Shard{} }, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := covering(test.fields)
			if test.change != nil {
				test.change(r)
			}
			err := r.Shortfall()
			if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestCoverageLeavesOutTheMetadata(t *testing.T) {
	if got := covering("meu").CoverageInWords(); got != "1 of 2 fields (50%)" {
		t.Errorf("got %s", got)
	}
}
