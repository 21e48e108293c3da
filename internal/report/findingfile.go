package report

import (
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
)

// A FindingFile holds what `seatrial replay` needs. The sample's prerequisites,
// Secrets among them, are not in it: they are read from the project again.
type FindingFile struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Check   string `json:"check"`
	Message string `json:"message"`
	// Project has its paths relative to the file.
	Project    project.Config   `json:"project"`
	Sample     trial.Ref        `json:"sample"`
	Experiment check.Experiment `json:"experiment"`
	// Lent are the permissions that the operator had beyond its role.
	Lent []string `json:"lent,omitempty"`
}

// FindingPath is where a finding is saved under the output folder.
func FindingPath(out, id string) string { return filepath.Join(out, "findings", id+".yaml") }

// Prepare makes the output folder, so that a run does not find out at its end that it cannot.
func Prepare(out string) error {
	probe := FindingPath(out, ".probe")
	err := os.MkdirAll(filepath.Dir(probe), 0o755)
	if err == nil {
		err = os.WriteFile(probe, nil, 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s; choose another folder with --out: %w", out, err)
	}
	return os.Remove(probe)
}

// SaveFinding writes a finding's file.
func SaveFinding(out string, config project.Config, f *campaign.Finding) error {
	return FindingFile{
		Version: formatVersion, ID: f.ID, Check: f.Check, Message: f.Message, Project: config, Sample: f.Sample, Experiment: f.Experiment, Lent: f.Lent,
	}.save(out)
}

func (f FindingFile) save(out string) error {
	path := FindingPath(out, f.ID)
	f.Project = f.Project.RelativeTo(filepath.Dir(path))
	encoded, err := yaml.Marshal(f)
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o644)
}

// ReadFinding reads a finding's file, and makes its paths absolute.
func ReadFinding(path string) (FindingFile, error) { return readFinding(path, filepath.Dir(path)) }

// readFinding reads a file that was written in the folder origin.
func readFinding(path, origin string) (FindingFile, error) {
	var file FindingFile
	err := project.ReadStrictly(path, &file)
	if file.Version > formatVersion {
		return file, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, file.Version, formatVersion)
	}
	if err != nil {
		return file, err
	}
	if file.Version == 0 || !file.Experiment.WellFormed() {
		return file, fmt.Errorf("%s: this is no whole finding file; take one from the findings folder of a run", path)
	}
	file.Project = file.Project.Resolved(origin)
	return file, nil
}
