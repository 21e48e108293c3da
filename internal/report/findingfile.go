package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
)

// findingVersion 2 has placeholders for secrets, which a reader of version 1 would take for the values.
const findingVersion = 2

// A FindingFile holds what `seatrial replay` needs. Secret values and the sample's
// prerequisites are not in it: they are read from the project again.
type FindingFile struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Check   string `json:"check"`
	Message string `json:"message"`
	// Config is the file that has the secrets which Project lacks.
	Config string `json:"config,omitempty"`
	// Project has its paths relative to the file.
	Project    project.Config   `json:"project"`
	Sample     trial.Ref        `json:"sample"`
	Experiment check.Experiment `json:"experiment"`
	// Lent are the permissions that the operator had beyond its role.
	Lent []string   `json:"lent,omitempty"`
	Run  RunOptions `json:"run,omitzero"`
	// Intermittent is set if the steps do not bring it about each time, so that a pass proves nothing.
	Intermittent bool `json:"intermittent,omitempty"`
}

// FindingPath is where a finding is saved under the output folder.
func FindingPath(out, id string) string { return filepath.Join(out, "findings", id+".yaml") }

// SaveFinding writes a finding's file, without the secrets that the project knows by now.
func SaveFinding(out string, p *project.Project, f *campaign.Finding) error {
	config, lacksSecrets := p.Config.WithoutSecrets(p.Secrets())
	if !lacksSecrets {
		config.File = ""
	}
	sample, _ := sampleOf(p, f.Sample)
	return FindingFile{
		Version: findingVersion, ID: f.ID, Check: f.Check, Message: f.Message, Project: config, Sample: f.Sample, Lent: f.Lent,
		Experiment: withoutSecrets(f.Experiment, sample.Object, p.Secrets()), Run: runOptionsOf(f.Options), Intermittent: f.Intermittent,
	}.save(out)
}

func sampleOf(p *project.Project, ref trial.Ref) (project.Sample, bool) {
	i := slices.IndexFunc(p.Samples, func(s project.Sample) bool { return s.Ref == ref })
	if i < 0 { // it may have moved to another version since
		i = slices.IndexFunc(p.Samples, func(s project.Sample) bool { return s.Ref.Is(ref) })
	}
	if i < 0 {
		return project.Sample{}, false
	}
	return p.Samples[i], true
}

// Load reads the finding's project under the flags, and puts the secrets back in Experiment. Its error asks for those that it cannot find.
func (f *FindingFile) Load(flags project.Config) (*project.Project, error) {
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
	if sample, found := sampleOf(p, f.Sample); found && f.Version > 1 { // the replay says that a sample is gone
		f.Experiment, err = withSecrets(f.Experiment, sample, p.Secrets())
	}
	return p, err
}

func (f FindingFile) save(out string) error {
	path := FindingPath(out, f.ID)
	f.Project = f.Project.RelativeTo(filepath.Dir(path))
	f.Config = f.Project.File
	encoded, err := yaml.Marshal(f)
	if err != nil {
		return err
	}
	return writeOwn(path, encoded)
}

// ReadFinding reads a finding's file, and makes its paths absolute.
func ReadFinding(path string) (FindingFile, error) { return readFinding(path, filepath.Dir(path)) }

// readFinding reads a file that was written in the folder origin.
func readFinding(path, origin string) (FindingFile, error) {
	var file FindingFile
	err := project.ReadStrictly(path, &file)
	if file.Version > findingVersion {
		return file, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, file.Version, findingVersion)
	}
	if err != nil {
		return file, err
	}
	if file.Version == 0 || !file.Experiment.WellFormed() {
		return file, fmt.Errorf("%s: this is no whole finding file; take one from the findings folder of a run", path)
	}
	file.Project.File = file.Config
	file.Project = file.Project.Resolved(origin)
	return file, nil
}
