package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/wholefile"
)

const (
	recordedRunName    = "seatrial-run.json"
	recordedRunVersion = 1
)

// A recordedRun is what a report needs beside the traces of a recording. It has no secret.
type recordedRun struct {
	Version int `json:"version"`
	// Project and Config are as in a finding file. Their paths count from the recording.
	Project project.Config `json:"project"`
	Config  string         `json:"config,omitempty"`
	Policy  project.Policy `json:"policy"`
	// Named is set if --checks chose the checks.
	Named        bool           `json:"named,omitempty"`
	Shard        *finding.Shard `json:"shard,omitempty"`
	Notes        []string       `json:"notes,omitempty"`
	Workers      int            `json:"workers"`
	Wall         time.Duration  `json:"wall"`
	Starting     time.Duration  `json:"starting"`
	FirstFinding time.Duration  `json:"firstFinding,omitempty"`
	// Kinds are those of the samples.
	Kinds map[string]recordedKind `json:"kinds"`
}

type recordedKind struct {
	// Locations has every field, since other checks may find other bugs. The key "" is for the kind itself.
	Locations map[string]source.Location `json:"locations"`
	// SecretFields are the places of secrets in the samples, like "shop spec.password". The recording has a pseudonym there.
	SecretFields []string `json:"secretFields,omitempty"`
}

// saveRecording writes the index last, so that a recording which opens is whole.
func saveRecording(dir string, p *project.Project, r *runner.Runner, run finding.Run, result *finding.Result) error {
	encoded, err := json.Marshal(recordedRunOf(dir, finding.OriginOf(p), run, result))
	if err == nil {
		err = wholefile.Write(filepath.Join(dir, recordedRunName), encoded)
	}
	if err == nil {
		err = r.SaveRecording(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot save the recording in %s: %w", dir, p.Secrets().MaskError(err))
	}
	return nil
}

func recordedRunOf(dir string, origin finding.Origin, run finding.Run, result *finding.Result) recordedRun {
	masked := func(reasons map[string]string) map[string]string {
		safe := map[string]string{}
		for name, reason := range reasons {
			safe[name] = origin.Secrets.Mask(reason)
		}
		return safe
	}
	config := origin.Config.RelativeTo(dir)
	recorded := recordedRun{
		Version: recordedRunVersion, Project: config, Config: config.File, Named: run.Named, Notes: run.Notes,
		Policy:  project.Policy{Skip: masked(run.Policy.Skip), Accept: masked(run.Policy.Accept)},
		Workers: run.Workers, Wall: run.Wall, Starting: run.Starting, FirstFinding: run.FirstFinding, Kinds: map[string]recordedKind{},
	}
	if run.Shard != nil {
		recorded.Shard = &finding.Shard{Index: run.Shard.Index, Count: run.Shard.Count, Inputs: run.Shard.Inputs, Accept: recorded.Policy.Accept}
	}
	for _, sample := range origin.Samples {
		kind, seen := recorded.Kinds[sample.Ref.Kind]
		if !seen {
			kind.Locations = locationsOf(sample.Ref, run, result)
		}
		for path, leaf := range field.Leaves(sample.Object) {
			if origin.Secrets.Holds(secret.Text(leaf)) {
				kind.SecretFields = append(kind.SecretFields, origin.Secrets.Mask(sample.Ref.Name+" "+path.String()))
			}
		}
		recorded.Kinds[sample.Ref.Kind] = kind
	}
	return recorded
}

func locationsOf(sample scenario.Ref, run finding.Run, result *finding.Result) map[string]source.Location {
	names := []string{""}
	for _, c := range result.Coverage {
		if c.Kind == sample.Kind {
			names = append(names, c.Field)
		}
	}
	for _, s := range result.Symptoms {
		if s.Kind == sample.Kind {
			names = append(names, s.Fields...)
		}
	}
	locations := map[string]source.Location{}
	for _, name := range names {
		locations[name] = run.Locate(sample, name)
	}
	return locations
}

func readRecordedRun(dir string) (recorded recordedRun, err error) {
	path := filepath.Join(dir, recordedRunName)
	encoded, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &recorded)
	}
	switch {
	case recorded.Version > recordedRunVersion:
		return recorded, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, recorded.Version, recordedRunVersion)
	case err != nil || recorded.Version < 1:
		return recorded, fmt.Errorf("%s is missing or damaged (%w); make the recording again with seatrial run --record DIR", path, cmp.Or(err, errors.New("it has no version")))
	}
	recorded.Project.File = recorded.Config
	recorded.Project = recorded.Project.Resolved(dir)
	return recorded, nil
}

func (recorded recordedRun) run(named []*check.Check, cases plan.Options) finding.Run {
	return finding.Run{
		Checks: named, Cases: cases, Policy: recorded.Policy, Named: recorded.Named, Shard: recorded.Shard, Notes: recorded.Notes, FromRecording: true,
		Workers: recorded.Workers, Wall: recorded.Wall, Starting: recorded.Starting, FirstFinding: recorded.FirstFinding,
		Locate: func(sample scenario.Ref, name string) source.Location {
			locations := recorded.Kinds[sample.Kind].Locations
			return cmp.Or(locations[name], locations[""])
		},
	}
}

// origin adds the pseudonyms in the samples to the secrets, so that a finding file gets the same placeholders as in the run.
func (recorded recordedRun) origin(rec *recording.Recording, secrets *secret.Set) finding.Origin {
	origin := finding.Origin{Config: recorded.Project, Secrets: secrets}
	for _, sample := range rec.Samples {
		origin.Samples = append(origin.Samples, project.Sample{Ref: sample.Ref, Object: sample.Object})
		for path, leaf := range field.Leaves(sample.Object) {
			if slices.Contains(recorded.Kinds[sample.Ref.Kind].SecretFields, sample.Ref.Name+" "+path.String()) {
				secrets.Add(secret.Text(leaf))
			}
		}
	}
	return origin
}
