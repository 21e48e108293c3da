// Package recording is the form of a run's traces on disk: an index, and one file for each trace, all gzipped JSON.
// Each secret in them is replaced by a numbered pseudonym, so that equal values stay equal.
package recording

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Version is that of the format.
const Version = 1

// Advice is the way forward if a recording cannot be judged.
const Advice = "make the recording again with seatrial run --record DIR"

// An Index says what was run, and which trace is where.
type Index struct {
	Version  int           `json:"version"`
	Checks   []string      `json:"checks"`
	Cases    plan.Options  `json:"cases"`
	Quiet    time.Duration `json:"quiet,omitempty"`
	Patience time.Duration `json:"patience,omitempty"`
	// Live is set if the run had cases with live pods.
	Live bool `json:"live,omitempty"`
	// Shard counts from 1 to Shards. Both are 0 for a whole run.
	Shard  int `json:"shard,omitempty"`
	Shards int `json:"shards,omitempty"`
	// Dealt has the shard of each field and check whose shard does not follow from its hash.
	Dealt   map[string]int `json:"dealt,omitempty"`
	Samples []Sample       `json:"samples"`
	// Code says what the blocks are that the traces have reached, if seatrial built the operator.
	Code *gocover.Map `json:"code,omitempty"`
	// Granted are the permissions that the operator had beyond its role.
	Granted []string      `json:"granted,omitempty"`
	Spent   finding.Spent `json:"spent"`
	// Stopped says why not every case was run. Judged then has those that were.
	Stopped     string   `json:"stopped,omitempty"`
	Interrupted bool     `json:"interrupted,omitempty"`
	Judged      []Judged `json:"judged,omitempty"`
	// Unaffected is the number of cases that --since left out.
	Unaffected int64 `json:"unaffected,omitempty"`
	// Traces describes the files under traces/, which are numbered from 0.
	Traces []Entry `json:"traces"`
}

// Judged is a case to which a check has given its verdict.
type Judged struct {
	Check string         `json:"check"`
	Field string         `json:"field,omitempty"`
	ID    finding.CaseID `json:"id"`
}

// A Sample is a resource under test, with the edits that were planned for it. See [check.Subject].
type Sample struct {
	Ref          scenario.Ref     `json:"ref"`
	Object       field.Object     `json:"object"`
	Plan         *plan.Plan       `json:"plan"`
	Controls     []plan.Edit      `json:"controls"`
	Strategies   []plan.Strategy  `json:"strategies,omitempty"`
	Variants     []plan.Variant   `json:"variants,omitempty"`
	Invariants   []rule.Invariant `json:"invariants,omitempty"`
	Scenarios    []check.Scenario `json:"scenarios,omitempty"`
	HasPrevious  bool             `json:"hasPrevious,omitempty"`
	Unrestricted bool             `json:"unrestricted,omitempty"`
	// SecretValues are those of its values that are or hold a pseudonym.
	SecretValues []string `json:"secretValues,omitempty"`
	// CaseIDs maps the id that a case has with pseudonyms in it to the one that it had in the run.
	CaseIDs map[finding.CaseID]finding.CaseID `json:"caseIds,omitempty"`
	// Outages are those that the reviews were given.
	Outages []check.Outage `json:"outages,omitempty"`
}

// An Entry says what a trace is of.
type Entry struct {
	Sample scenario.Ref      `json:"sample"`
	Steps  scenario.Scenario `json:"steps"`
	// A trace that cases shared Serves each scenario that is its first n steps. Any other was run for one Ask.
	Serves []int `json:"serves,omitempty"`
	Ask    Ask   `json:"ask,omitzero"`
	// Reviewed are those of Serves that the reviews were given.
	Reviewed []int `json:"reviewed,omitempty"`
}

// An Ask is the Nth time, from 1, that a confirmation or the calibration asked for some steps.
type Ask struct {
	Owner string `json:"owner"`
	Nth   int    `json:"nth"`
}

// A Recording is one that was opened.
type Recording struct {
	Index
	dir string
}

func indexPath(dir string) string { return filepath.Join(dir, "recording.json.gz") }

func tracePath(dir string, i int) string {
	return filepath.Join(dir, "traces", fmt.Sprintf("%05d.json.gz", i))
}

// Open reads the index of the recording in a folder.
func Open(dir string) (*Recording, error) {
	rec := &Recording{dir: dir}
	err := read(indexPath(dir), &rec.Index)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no recording; make one with seatrial run --record DIR", dir)
	case rec.Version > Version:
		return nil, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", indexPath(dir), rec.Version, Version)
	case err != nil:
		return nil, err
	case !rec.isWhole():
		return nil, fmt.Errorf("%s: this is no whole recording; %s", indexPath(dir), Advice)
	}
	for i, e := range rec.Traces {
		if _, err := os.Stat(tracePath(dir, i)); err != nil {
			return nil, fmt.Errorf("the recording lacks a trace (%w); %s", err, Advice)
		}
		sortKeys(e.Steps)
	}
	for _, sample := range rec.Samples {
		for _, outage := range sample.Outages {
			sortKeys(outage.Steps)
		}
		for _, own := range sample.Scenarios {
			sortKeys(own.Case.Steps)
		}
	}
	return rec, nil
}

// sortKeys encodes the objects as a check does. A pseudonym in a key has left them out of order.
func sortKeys(steps scenario.Scenario) {
	for _, step := range steps {
		for i, object := range step.Objects {
			step.Objects[i] = field.Encode(field.Decode(object))
		}
	}
}

func (index Index) isWhole() bool {
	return index.Version > 0 && len(index.Checks) > 0 && len(index.Samples) > 0 &&
		!slices.ContainsFunc(index.Samples, func(s Sample) bool {
			return s.Plan == nil || s.Object == nil || slices.ContainsFunc(s.Variants, func(v plan.Variant) bool { return v.Plan == nil }) ||
				slices.ContainsFunc(s.Outages, func(o check.Outage) bool { return len(o.Steps) == 0 })
		}) &&
		!slices.ContainsFunc(index.Traces, func(e Entry) bool {
			return len(e.Steps) == 0 || slices.ContainsFunc(slices.Concat(e.Serves, e.Reviewed), func(n int) bool { return n < 1 || n > len(e.Steps) })
		})
}

// Trace reads the one that Traces[i] describes.
func (r *Recording) Trace(i int) (*trace.Trace, error) {
	t, path := &trace.Trace{}, tracePath(r.dir, i)
	if err := read(path, t); err != nil {
		return nil, err
	}
	// Steps that are missing must not look like steps in which nothing went wrong.
	have, want := len(t.Steps), len(r.Traces[i].Steps)
	if t.Broken == "" && (have > want || t.Last().End == "" || have < want && t.Last().End == trace.Settled) {
		return nil, fmt.Errorf("%s is damaged (it has %d steps, and its scenario %d); %s", path, have, want, Advice)
	}
	return t, nil
}

func read(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var document []byte
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		document, err = io.ReadAll(unzipped)
	}
	if err == nil {
		err = utiljson.Unmarshal(document, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); %s", path, err, Advice)
	}
	return nil
}
