package finding

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/source"
)

const formatVersion = 1

// ReportName is the file in which a report is saved as JSON.
const ReportName = "report.json"

// A Report is the content of report.json. Fields may be added, and none may change its meaning.
type Report struct {
	Version  int        `json:"version"`
	Summary  Summary    `json:"summary"`
	Notes    []string   `json:"notes"`
	Blocked  []Blocked  `json:"blocked"`
	Checks   []Check    `json:"checks"`
	Coverage []Coverage `json:"coverage"`
	// Code is set if seatrial built the operator.
	Code     []CodeFile `json:"code,omitempty"`
	Findings []Finding  `json:"findings"`
	Accepted []Accepted `json:"accepted"`
	Flaky    []Flaky    `json:"flaky"`
	Waived   []Waived   `json:"waived"`
	// Cases has each case with its verdict, once for each check that judged it.
	Cases    []CaseResult `json:"cases"`
	Gate     Gate         `json:"gate,omitzero"`
	Baseline Comparison   `json:"baseline,omitzero"`
	// Shard is set if this is one part of a run.
	Shard *Shard `json:"shard,omitempty"`

	// results are what a baseline is held against. Only a shard saves them.
	results []CaseResult
}

// Summary has the run's figures.
type Summary struct {
	Cases        int     `json:"cases"`
	Refused      int     `json:"refused"`
	Inconclusive int     `json:"inconclusive"`
	Workers      int     `json:"workers"`
	WallSeconds  float64 `json:"wallSeconds"`
	BusySeconds  float64 `json:"busySeconds"`
	// The first four are summed over all workers, as BusySeconds is.
	SettlingSeconds     float64  `json:"settlingSeconds,omitempty"`
	ConfirmingSeconds   float64  `json:"confirmingSeconds,omitempty"`
	StartingSeconds     float64  `json:"startingSeconds,omitempty"`
	OperatorCPUSeconds  float64  `json:"operatorCPUSeconds,omitempty"`
	FirstFindingSeconds float64  `json:"firstFindingSeconds,omitempty"`
	Seed                uint64   `json:"seed"`
	Focus               []string `json:"focus,omitempty"`
	Deep                bool     `json:"deep,omitempty"`
	// Stopped says why not every case was run.
	Stopped     string `json:"stopped,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// Selected is set if --since has left cases out.
	Selected bool `json:"selected,omitempty"`
	// Lost is the trouble of seatrial's own that left a case or a confirmation without a verdict.
	Lost string `json:"lost,omitempty"`
	// Misconfigured is what went wrong with a service, an observer, a rule or a scenario of the user's.
	Misconfigured string `json:"misconfigured,omitempty"`
	// FromRecording is set if `seatrial judge` made the report. The workers and times are those of the recorded run.
	FromRecording bool `json:"fromRecording,omitempty"`
}

// Check says how much one check tested.
type Check struct {
	Name string `json:"name"`
	// Judged includes the cases that count under another check, and OfMetadata those of the resource's own labels and annotations.
	Judged     int `json:"judged"`
	OfMetadata int `json:"ofMetadata,omitempty"`
	// Cases, Refused and Inconclusive are its share of the summary's.
	Cases        int `json:"cases"`
	Refused      int `json:"refused"`
	Inconclusive int `json:"inconclusive"`
	// Reason says why it judged no case, or only those of the metadata.
	Reason string `json:"reason,omitempty"`
	// Named is set if --checks asked for it.
	Named bool `json:"named,omitempty"`
	// NotApplicable has the reason for each kind that the check passed over.
	NotApplicable map[string]string `json:"notApplicable,omitempty"`
	// Skipped is why the check was switched off.
	Skipped string `json:"skipped,omitempty"`
}

// A Run is what a result does not know about itself.
type Run struct {
	Checks                       []*check.Check
	Cases                        plan.Options
	Workers                      int
	Wall, Starting, FirstFinding time.Duration
	Notes                        []string
	// Named is set if --checks chose the checks.
	Named bool
	// Policy has the checks that were switched off, and the findings to accept.
	Policy        project.Policy
	Shard         *Shard
	FromRecording bool
	// Locate, if set, finds the declaration of a sample's field.
	Locate func(sample scenario.Ref, field string) source.Location
}

// NewReport applies the policy to a result. Its lists are never nil, so that readers of the JSON need not care.
func NewReport(result *Result, run Run) *Report {
	r := &Report{
		Version: formatVersion,
		Summary: Summary{
			Cases: result.Cases, Refused: result.Refused, Inconclusive: result.Inconclusive, Stopped: result.Stopped,
			Workers: run.Workers, WallSeconds: seconds(run.Wall), BusySeconds: seconds(result.Busy), Seed: run.Cases.Seed,
			SettlingSeconds: seconds(result.Settling), ConfirmingSeconds: seconds(result.Confirming),
			StartingSeconds: seconds(run.Starting), OperatorCPUSeconds: seconds(result.OperatorCPU), FirstFindingSeconds: seconds(run.FirstFinding),
			Focus: run.Cases.Focus, Deep: run.Cases.Deep, Interrupted: result.Interrupted, Selected: result.Selected, Lost: result.Lost,
			Misconfigured: result.Misconfigured, FromRecording: run.FromRecording,
		},
		Shard:    run.Shard,
		Code:     result.Code,
		results:  result.Results,
		Notes:    append(append([]string{}, result.Notes...), run.Notes...),
		Flaky:    append([]Flaky{}, result.Flaky...),
		Coverage: append([]Coverage{}, result.Coverage...),
		Blocked:  append([]Blocked{}, result.Blocked...),
		Waived:   append([]Waived{}, result.Waived...),
		Cases:    append([]CaseResult{}, where(result.Results, func(c CaseResult) bool { return c.Verdict != "" })...),
	}
	r.sortLists()
	r.Checks = each(run.Checks, func(c *check.Check) Check {
		t := result.Tallies[c.Name]
		tested := Check{
			Name: c.Name, Judged: t.Judged, OfMetadata: t.OfMetadata, Cases: t.Cases, Refused: t.Refused, Inconclusive: t.Inconclusive,
			Reason: t.Reason, Named: run.Named, NotApplicable: map[string]string{},
		}
		for _, skipped := range result.Skipped {
			if skipped.Check == c.Name {
				tested.NotApplicable[skipped.Kind] = skipped.Reason
			}
		}
		if result.Interrupted && result.Cases == 0 { // perhaps before there was a plan
			tested.Reason = result.Stopped
		}
		return tested.withoutNeedlessReason()
	})
	for _, c := range checks.All() {
		if reason := run.Policy.Skip[c.Name]; reason != "" {
			r.Checks = append(r.Checks, Check{Name: c.Name, Skipped: reason})
		}
	}
	if r.Shard != nil {
		r.Shard.Results = each(result.Results, func(c CaseResult) CaseResult {
			c.Steps = nil // Cases has them
			return c
		})
	}
	r.accept(each(result.Symptoms, func(s Symptom) Symptom {
		if run.Locate != nil {
			s.Location = run.Locate(s.Replay.Sample, s.leadField())
		}
		s.Fields, s.Steps, s.Objects = append([]string{}, s.Fields...), append([]string{}, s.Steps...), append([]Object{}, s.Objects...)
		return s
	}), run.Policy.Accept)
	return r
}

// sortLists gives an order that does not depend on how the run was sharded.
func (r *Report) sortLists() {
	slices.SortFunc(r.Cases, func(a, b CaseResult) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(r.Waived, func(a, b Waived) int {
		return slices.Compare([]string{a.Waiver, a.Check, a.Kind, a.Field, a.Message, a.Evidence}, []string{b.Waiver, b.Check, b.Kind, b.Field, b.Message, b.Evidence})
	})
}

func (c Check) withoutNeedlessReason() Check {
	if c.Judged > c.OfMetadata || c.Reason == NothingToTry && (c.Judged > 0 || len(c.NotApplicable) > 0) {
		c.Reason = ""
	}
	return c
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }

// Count is the number of findings of a severity.
func (r *Report) Count(severity check.Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// AllFindings returns every finding, whether it counts or not.
func (r *Report) AllFindings() []Finding {
	return slices.Concat(r.Findings, r.Baseline.Known, each(r.Accepted, func(a Accepted) Finding { return a.Finding }))
}

func (r *Report) allSymptoms() []Symptom { return symptomsOf(r.AllFindings()) }
