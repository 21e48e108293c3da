package finding

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
)

// Version 2 added placeholders for secrets, version 3 renamed keys (see migrate.go), version 4 added a case's start,
// version 5 more verbs, holds and faults, version 6 the user's own rules, scenarios, services and observers, and version 7 live pods.
const fileVersion = 7

// A File is a finding file: what `seatrial replay` needs for one symptom.
// Secret values and the sample's prerequisites are not in it: they are read from the project again.
type File struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Check   string `json:"check"`
	Message string `json:"message"`
	// Config is the file that has the secrets which Project lacks.
	Config string `json:"config,omitempty"`
	// Project has its paths relative to the file.
	Project project.Config `json:"project"`
	Sample  scenario.Ref   `json:"sample"`
	Case    check.Case     `json:"case"`
	// Granted are the permissions that the operator had beyond its role.
	Granted []string   `json:"granted,omitempty"`
	Run     RunOptions `json:"run,omitzero"`
	// Intermittent is set if the steps do not bring it about each time, so that a pass proves nothing.
	Intermittent bool `json:"intermittent,omitempty"`
}

// FilePath is where a finding file is saved under the output folder.
func FilePath(out, id string) string { return filepath.Join(out, "findings", id+".yaml") }

// An Origin is the project that a run tested, as a finding file names it.
type Origin struct {
	// Config has no secrets. Its File is set only if it had some, since a replay then needs it.
	Config project.Config
	// Samples and Secrets tell which values to replace by placeholders.
	Samples []project.Sample
	Secrets *secret.Set
}

// OriginOf goes by the secrets that the project knows by now.
func OriginOf(p *project.Project) Origin {
	config, lacksSecrets := p.Config.WithoutSecrets(p.Secrets())
	if !lacksSecrets {
		config.File = ""
	}
	return Origin{config, p.Samples, p.Secrets()}
}

// Files has a finding file for each symptom.
func (o Origin) Files(symptoms ...Symptom) []File {
	return each(symptoms, func(s Symptom) File {
		sample, _ := sampleOf(o.Samples, s.Replay.Sample)
		return File{
			Version: fileVersion, ID: s.ID, Check: s.Check, Message: s.Message, Project: o.Config, Sample: s.Replay.Sample,
			Case: withoutSecrets(s.Replay.Case, sample.Object, o.Secrets), Granted: s.Replay.Granted, Run: s.Replay.Run, Intermittent: s.Replay.Intermittent,
		}
	})
}

func sampleOf(samples []project.Sample, ref scenario.Ref) (project.Sample, bool) {
	i := slices.IndexFunc(samples, func(s project.Sample) bool { return s.Ref == ref })
	if i < 0 { // it may have moved to another version since
		i = slices.IndexFunc(samples, func(s project.Sample) bool { return s.Ref.Is(ref) })
	}
	if i < 0 {
		return project.Sample{}, false
	}
	return samples[i], true
}

// Load reads the finding's project under the flags, and puts the secrets back in Case. Its error asks for those that it cannot find.
// Scenarios are loaded only if the case has to get secrets from one.
func (f *File) Load(flags project.Config, loadScenarios func(*project.Project) error) (*project.Project, error) {
	config, restored := f.Project, []string(nil)
	if _, err := os.Stat(config.File); err == nil {
		source, err := project.ReadConfig(config.File)
		if err != nil {
			return nil, err
		}
		config, restored = config.WithSecretsFrom(source)
	}
	p, err := project.Load(config.Overridden(flags))
	if err != nil {
		return nil, err
	}
	p.Secrets().Add(restored...)
	if f.Case.Scenario != "" && lacksSecrets(f.Case.Steps) {
		if err := loadScenarios(p); err != nil {
			return nil, err
		}
	}
	_, err = f.RestoreSecrets(p) // the replay says that a sample is gone
	return p, err
}

// RestoreSecrets puts them back in Case. It returns the index of the finding's sample, or -1.
func (f *File) RestoreSecrets(p *project.Project) (_ int, err error) {
	sample, found := sampleOf(p.Samples, f.Sample)
	if !found {
		return -1, nil
	}
	if f.Case, err = withSecrets(f.Case, sample, p.Secrets()); err == nil {
		f.Case, err = withScenarioSecrets(f.Case, sample)
	}
	return slices.IndexFunc(p.Samples, func(s project.Sample) bool { return s.Ref == sample.Ref }), err
}

// Encode returns the YAML to save at [FilePath] under the output folder.
func (f File) Encode(out string) ([]byte, error) {
	f.Project = f.Project.RelativeTo(filepath.Dir(FilePath(out, f.ID)))
	f.Config = f.Project.File
	return yaml.Marshal(f)
}

// ReadFile reads a finding file of any version, and makes its paths absolute.
func ReadFile(path string) (File, error) { return readFile(path, filepath.Dir(path)) }

// readFile reads a file that was written in the folder origin.
func readFile(path, origin string) (File, error) {
	var stored storedFile
	err := project.ReadStrictly(path, &stored)
	file := stored.migrated()
	if stored.Version > fileVersion {
		return file, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, stored.Version, fileVersion)
	}
	if err != nil {
		return file, err
	}
	if stored.Version == 0 || !file.Case.IsWellFormed() {
		return file, fmt.Errorf("%s: this is no whole finding file; take one from the findings folder of a run", path)
	}
	file.Project.File = file.Config
	file.Project = file.Project.Resolved(origin)
	return file, nil
}
