// Package scenariofile reads the files under scenarios in seatrial.yaml: the user's own, and finding files that were moved there.
package scenariofile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// Version is that of the format.
const Version = 1

// A file has the steps of a finding file, which may leave out what the sample says.
type file struct {
	Version int `json:"version"`
	// Sample is needed only if there are several, and the first step has none of them.
	Sample scenario.Ref `json:"sample"`
	Faults []string     `json:"faults"`
	Steps  []step       `json:"steps"`
}

type step struct {
	scenario.Step
	// Patch is merged into the resource as it was last applied.
	Patch json.RawMessage `json:"patch"`
}

var withFaults = []string{"restart", "stale"}

// Load gives the project's samples their scenarios.
func Load(p *project.Project) error {
	var own, findings []string
	seen := map[string]string{}
	for _, root := range p.Config.Scenarios {
		paths, err := filesAt(root)
		if err != nil {
			return err
		}
		for _, path := range paths {
			switch other, found := seen[filepath.Base(path)]; {
			case found && other != path:
				return fmt.Errorf("%s and %s have one name, which is a part of their findings' ids; rename one", project.DisplayPath(other), project.DisplayPath(path))
			case found:
			case isFinding(path):
				findings = append(findings, path)
			default:
				own = append(own, path)
			}
			seen[filepath.Base(path)] = path
		}
	}
	for i, path := range slices.Concat(own, findings) { // a finding may take its secrets from the scenario that showed it
		read := readOwn
		if i >= len(own) {
			read = readFinding
		}
		sample, s, err := read(p, path)
		if err != nil {
			return p.Secrets().MaskError(err)
		}
		s.Case.Scenario = filepath.Base(path)
		p.AddScenario(sample, s)
	}
	return nil
}

func isFinding(path string) bool {
	var header struct{ Check string }
	text, _ := yamlfile.Read(path) // readOwn tells what is wrong with it
	documents, _ := yamlfile.Split(text)
	return len(documents) > 0 && json.Unmarshal(documents[0].JSON, &header) == nil && header.Check != ""
}

func filesAt(root string) (paths []string, _ error) {
	if _, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("%s, under scenarios: %s does not exist; make it, or take it out", project.ConfigName, project.DisplayPath(root))
	}
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		isYAML := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
		if err == nil && !entry.IsDir() && isYAML && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, path)
		}
		return err
	})
	if info, _ := os.Stat(root); !info.IsDir() {
		return []string{root}, nil
	}
	return paths, err
}

func readOwn(p *project.Project, path string) (sample int, _ check.Scenario, _ error) {
	text, err := yamlfile.Read(path)
	if err != nil {
		return 0, check.Scenario{}, err
	}
	var f file
	var s check.Scenario
	switch err = project.DecodeStrictly(text, &f); {
	case f.Version > Version:
		err = fmt.Errorf("it has version %d, and this seatrial reads version %d; install a newer one", f.Version, Version)
	case err != nil:
	case f.Version != Version:
		err = fmt.Errorf("add the line \"version: %d\"", Version)
	default:
		sample, s, err = f.scenario(p.Samples, text)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", project.DisplayPath(path), err)
	}
	return sample, s, err
}

func (f file) scenario(samples []project.Sample, text []byte) (sample int, s check.Scenario, _ error) {
	if len(f.Steps) == 0 {
		return 0, s, errors.New("it has no steps; begin with the step {verb: apply}, which creates the sample")
	}
	if i := slices.IndexFunc(f.Faults, func(name string) bool { return !slices.Contains(withFaults, name) }); i >= 0 {
		return 0, s, fmt.Errorf("%sfaults has %q; choose from %s", project.LineOf(text, "faults"), f.Faults[i], strings.Join(withFaults, ", "))
	}
	sample = slices.IndexFunc(samples, func(s project.Sample) bool {
		if f.Sample != (scenario.Ref{}) {
			return s.Ref.Kind == cmp.Or(f.Sample.Kind, s.Ref.Kind) && s.Ref.Name == cmp.Or(f.Sample.Name, s.Ref.Name)
		}
		return len(samples) == 1 || slices.ContainsFunc(f.Steps[0].Objects, func(o json.RawMessage) bool { return isResource(s.Ref, o) })
	})
	if sample < 0 {
		return 0, s, fmt.Errorf("say which of the samples it is about, as in \"sample: {kind: %s, name: %s}\"", samples[0].Ref.Kind, samples[0].Ref.Name)
	}
	c := completer{sample: samples[sample], hasFaults: len(f.Faults) > 0}
	for i, written := range f.Steps {
		step, err := c.complete(written)
		if err != nil {
			return 0, s, fmt.Errorf("%sstep %d: %w", project.LineOf(text, "steps", i), i+1, err)
		}
		s.Case.Steps = append(s.Case.Steps, step)
	}
	if s.Faults = f.Faults; len(f.Faults) == 0 && !slices.ContainsFunc(f.Steps, func(s step) bool { return len(s.Expect) > 0 }) {
		return 0, s, errors.New("it tests nothing; give a step an expect, or list faults")
	}
	return sample, s, nil
}

func readFinding(p *project.Project, path string) (sample int, _ check.Scenario, _ error) {
	f, err := finding.ReadFile(path)
	if err != nil {
		return 0, check.Scenario{}, err
	}
	if _, err = checks.Named(f.Check); err == nil {
		sample, err = f.RestoreSecrets(p)
	}
	if err == nil && sample < 0 {
		err = fmt.Errorf("the samples no longer have %s; put it back, or delete this file", f.Sample)
	}
	if err != nil {
		return 0, check.Scenario{}, fmt.Errorf("%s: %w", project.DisplayPath(path), err)
	}
	f.Case.Check = cmp.Or(f.Case.Check, f.Check)
	return sample, check.Scenario{Case: f.Case}, nil
}
