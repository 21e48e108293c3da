package finding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
)

// Shard is what a merge must know about one part of a run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Inputs has a digest of each thing that the shards of one run share, by its name.
	Inputs map[string]string `json:"inputs"`
	// Accept is the project's list of accepted findings, which a merge cannot read for itself.
	Accept map[string]string `json:"accept,omitempty"`
	// Out is the output folder as it was given. CI moves it, and its finding files have relative paths.
	Out string `json:"out"`
	// Results let a merge tell which entries of a baseline are fixed.
	Results []CaseResult `json:"results,omitempty"`
}

// A Part is the report of one shard.
type Part struct {
	*Report
	Dir string
}

// ReadParts returns the shards of one whole run in order, or says what is wrong with the set.
func ReadParts(dirs []string) (parts []Part, err error) {
	for _, dir := range dirs {
		part, err := readPart(dir)
		if err != nil {
			return nil, err
		}
		for _, other := range parts {
			if err := part.goesWith(other); err != nil {
				return nil, err
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, errors.New("name the output folder of each shard")
	}
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	total, next := parts[0].Shard.Count, 1
	for next <= len(parts) && parts[next-1].Shard.Index == next {
		next++
	}
	if next <= total {
		return nil, fmt.Errorf("shard %d/%d is missing (%d of %d are here); run it, and name its folder too", next, total, len(parts), total)
	}
	return parts, nil
}

func readPart(dir string) (Part, error) {
	path := filepath.Join(dir, ReportName)
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Part{}, fmt.Errorf("%s does not exist; name the --out folder of a shard that ran to its end", path)
	} else if err != nil {
		return Part{}, fmt.Errorf("%w; name the --out folder of a shard", err)
	}
	r := &Report{}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber() // a finding may be about a number that a float cannot hold
	switch err := decoder.Decode(r); {
	case r.Version > formatVersion:
		return Part{}, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, r.Version, formatVersion)
	case err != nil:
		return Part{}, fmt.Errorf("%s: %w; it is damaged, so run that shard again", path, err)
	case r.Shard == nil:
		return Part{}, fmt.Errorf("%s: this is not the report of a shard; leave it out, or run with --shard i/n", path)
	case r.Shard.Index < 1 || r.Shard.Index > r.Shard.Count:
		return Part{}, fmt.Errorf("%s: there is no shard %d/%d; it is damaged, so run that shard again", path, r.Shard.Index, r.Shard.Count)
	}
	for _, s := range r.allSymptoms() {
		if !wellFormedID.MatchString(s.ID) || s.Severity != check.Error && s.Severity != check.Warning {
			return Part{}, fmt.Errorf("%s: the finding %q has a bad id or severity; it is damaged, so run that shard again", path, s.ID)
		}
	}
	r.migrate()
	return Part{r, dir}, nil
}

func (p Part) goesWith(other Part) error {
	mine, theirs := p.Shard, other.Shard
	if mine.Count != theirs.Count {
		return fmt.Errorf("%s and %s are from different runs: one has %d shards and the other %d; name only those of one run", other.Dir, p.Dir, theirs.Count, mine.Count)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(mine.Inputs)), slices.Sorted(maps.Keys(theirs.Inputs))) {
		if mine.Inputs[name] != theirs.Inputs[name] {
			return fmt.Errorf("%s and %s are from different runs: they differ in %s; run all shards on one commit with the same flags", other.Dir, p.Dir, name)
		}
	}
	if mine.Index == theirs.Index {
		return fmt.Errorf("%s and %s are both shard %d/%d; leave one out", other.Dir, p.Dir, mine.Index, mine.Count)
	}
	return nil
}

// MergedFiles reads the finding file of each symptom, from the shard whose steps [Merge] gives it.
// It returns those that it could read, also with an error.
func MergedFiles(parts []Part) (files []File, err error) {
	for _, s := range mergeSymptoms(parts) {
		if file, failed := s.from.file(s.ID); failed != nil {
			err = errors.Join(err, failed)
		} else {
			files = append(files, file)
		}
	}
	return files, err
}

func (p Part) file(id string) (File, error) {
	path := FilePath(p.Dir, id)
	file, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, fmt.Errorf("%s does not exist; bring the shard's whole folder", path)
	} else if err != nil {
		return file, err
	}
	// If the folder was moved, its paths count from where it was written.
	if moved, err := readFile(path, filepath.Dir(FilePath(p.Shard.Out, id))); err == nil && missingPaths(file) > 0 && missingPaths(moved) <= missingPaths(file) {
		file = moved
	}
	file.ID = id
	return file, nil
}

func missingPaths(file File) (n int) {
	file.Project.WithPaths(func(path string) string {
		if _, err := os.Stat(path); err != nil {
			n++
		}
		return path
	})
	return n
}
