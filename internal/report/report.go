// Package report has one model of a run's result. The terminal, report.json,
// JUnit, SARIF, Markdown and HTML are views of it, so merged shards have them all too.
package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/trial"
)

const formatVersion = 1

// A Report is the content of report.json. Fields may be added, and none may change its meaning.
type Report struct {
	Version  int        `json:"version"`
	Summary  Summary    `json:"summary"`
	Notes    []string   `json:"notes"`
	Blocked  []Blocked  `json:"blocked"`
	Checks   []Check    `json:"checks"`
	Coverage []Coverage `json:"coverage"`
	Findings []Finding  `json:"findings"`
	Accepted []Accepted `json:"accepted"`
	Flaky    []Flaky    `json:"flaky"`
	Gate     Gate       `json:"gate,omitzero"`
	Baseline Comparison `json:"baseline,omitzero"`
	// Shard is set if this is one part of a run.
	Shard *Shard `json:"shard,omitempty"`

	// results are what a baseline is held against. Only a shard saves them.
	results []campaign.CaseResult
}

// Summary has the run's figures.
type Summary struct {
	Cases        int     `json:"cases"`
	Refused      int     `json:"refused"`
	Inconclusive int     `json:"inconclusive"`
	Workers      int     `json:"workers"`
	WallSeconds  float64 `json:"wallSeconds"`
	BusySeconds  float64 `json:"busySeconds"`
	// The first three are summed over all workers, as BusySeconds is.
	SettlingSeconds     float64  `json:"settlingSeconds,omitempty"`
	ConfirmingSeconds   float64  `json:"confirmingSeconds,omitempty"`
	StartingSeconds     float64  `json:"startingSeconds,omitempty"`
	FirstFindingSeconds float64  `json:"firstFindingSeconds,omitempty"`
	Seed                uint64   `json:"seed"`
	Focus               []string `json:"focus,omitempty"`
	Deep                bool     `json:"deep,omitempty"`
	// Stopped says why not every case was run.
	Stopped     string `json:"stopped,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// Lost is the trouble of seatrial's own that left a case or a confirmation without a verdict.
	Lost string `json:"lost,omitempty"`
}

// Blocked is a sample whose operator tries to reach its application.
type Blocked struct {
	Kind      string   `json:"kind"`
	Name      string   `json:"name"`
	Addresses []string `json:"addresses"`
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

// Coverage is what became of one field.
type Coverage struct {
	Kind    string         `json:"kind"`
	Field   string         `json:"field"`
	Outcome campaign.Reach `json:"outcome"`
	Reason  string         `json:"reason,omitempty"`
	// BlockedOn is the address for want of which it is inconclusive.
	BlockedOn string `json:"blockedOn,omitempty"`
}

// A Finding is one confirmed cause.
type Finding struct {
	ID       string         `json:"id"`
	Check    string         `json:"check"`
	Severity check.Severity `json:"severity"`
	Kind     string         `json:"kind"`
	Message  string         `json:"message"`
	Fix      string         `json:"fix"`
	Fields   []string       `json:"fields"`
	Steps    []string       `json:"steps"`
	Objects  []Object       `json:"objects"`
	Log      []string       `json:"log,omitempty"`
	// NewFields are those that the baseline's entry for it does not list.
	NewFields []string `json:"newFields,omitempty"`
	// Cases has one that shows it for each field, for a baseline to store.
	Cases map[string]campaign.CaseID `json:"cases,omitempty"`
	// FormerIDs are those of the findings that an earlier release made of this one.
	FormerIDs []string `json:"formerIds,omitempty"`
	// AlsoBreaks are the other checks that the same cause trips.
	AlsoBreaks []string `json:"alsoBreaks,omitempty"`
	// Signs let a merge tell which findings of different shards have one cause.
	Signs []string `json:"signs,omitempty"`
	// Location is where the first of the fields is declared, or else the kind.
	Location source.Location `json:"location,omitzero"`
	Timeline []TimedStep     `json:"timeline,omitempty"`
}

// Is reports whether an id that a user has stored means this finding.
func (f Finding) Is(id string) bool { return f.ID == id || slices.Contains(f.FormerIDs, id) }

// An Object is one thing wrong with one object. Want and Got are null for absent.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	Want      any    `json:"want"`
	Got       any    `json:"got"`
}

// Flaky is a suspicion that did not reproduce.
type Flaky struct {
	Check   string `json:"check"`
	Kind    string `json:"kind"`
	Field   string `json:"field"`
	Message string `json:"message"`
	// Reason is set if its confirmation could not tell.
	Reason string `json:"reason,omitempty"`
}

// A Run is what a result does not know about itself.
type Run struct {
	Options                      campaign.Options
	Workers                      int
	Wall, Starting, FirstFinding time.Duration
	Notes                        []string
	// Named is set if --checks chose the checks.
	Named bool
	// Policy has the checks that were switched off, and the findings to accept.
	Policy project.Policy
	Shard  *Shard
	// Locate, if set, finds the declaration of a sample's field.
	Locate func(sample trial.Ref, field string) source.Location
}

// New makes the model. Its lists are never nil, so that readers of the JSON need not care.
func New(result *campaign.Result, run Run) *Report {
	r := &Report{
		Version: formatVersion,
		Summary: Summary{
			Cases: result.Cases, Refused: result.Refused, Inconclusive: result.Inconclusive, Stopped: result.Stopped,
			Workers: run.Workers, WallSeconds: seconds(run.Wall), BusySeconds: seconds(result.Busy), Seed: run.Options.Cases.Seed,
			SettlingSeconds: seconds(result.Settling), ConfirmingSeconds: seconds(result.Confirming),
			StartingSeconds: seconds(run.Starting), FirstFindingSeconds: seconds(run.FirstFinding),
			Focus: run.Options.Cases.Focus, Deep: run.Options.Cases.Deep, Interrupted: result.Interrupted, Lost: result.Lost,
		},
		Shard:    run.Shard,
		results:  result.Results,
		Notes:    append(append([]string{}, result.Notes...), run.Notes...),
		Findings: each(result.Findings, FindingOf),
		Flaky:    each(result.Flaky, func(f campaign.Flaky) Flaky { return Flaky(f) }),
		Coverage: each(result.Coverage, func(c campaign.Coverage) Coverage { return Coverage{c.Kind, c.Field, c.Reach, c.Reason, c.BlockedOn} }),
		Blocked:  each(result.Blocked, func(b campaign.Blocked) Blocked { return Blocked{b.Sample.Kind, b.Sample.Name, b.Addresses} }),
	}
	r.Checks = each(run.Options.Checks, func(c *check.Check) Check {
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
	for _, c := range check.All() {
		if reason := run.Policy.Skip[c.Name]; reason != "" {
			r.Checks = append(r.Checks, Check{Name: c.Name, Skipped: reason})
		}
	}
	for i, f := range result.Findings {
		if run.Locate != nil {
			r.Findings[i].Location = run.Locate(f.Sample, cmp.Or(f.Fields...))
		}
	}
	if r.Shard != nil {
		r.Shard.Results = result.Results
	}
	r.accept(run.Policy.Accept)
	return r
}

func (c Check) withoutNeedlessReason() Check {
	if c.Judged > c.OfMetadata || c.Reason == campaign.NothingToTry && (c.Judged > 0 || len(c.NotApplicable) > 0) {
		c.Reason = ""
	}
	return c
}

// FindingOf is the model of one finding.
func FindingOf(f *campaign.Finding) Finding {
	return Finding{
		ID: f.ID, Check: f.Check, Severity: f.Severity, Kind: f.Sample.Kind, Message: f.Message, Fix: f.Fix,
		Fields: append([]string{}, f.Fields...), Steps: append([]string{}, f.Steps...), Log: f.Log, AlsoBreaks: f.AlsoBreaks, Signs: f.Signs,
		Cases: f.Cases, FormerIDs: f.FormerIDs, Timeline: timelineOf(f.Timeline),
		Objects: each(f.Objects, func(e check.Evidence) Object {
			return Object{Kind: e.Ref.Kind, Namespace: e.Ref.Namespace, Name: e.Ref.Name, Path: e.Path, Want: e.Want, Got: e.Got}
		}),
	}
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }

// Count is the number of findings of a severity.
func (r *Report) Count(severity check.Severity) (n int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

// all returns every finding, whether it counts or not.
func (r *Report) all() []Finding {
	return slices.Concat(r.Findings, r.Baseline.Known, each(r.Accepted, func(a Accepted) Finding { return a.Finding }))
}
