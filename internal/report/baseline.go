package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
)

const baselineVersion = 1

// A Baseline is a file of known findings, which fail no run.
type Baseline struct {
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`

	path string
}

// An Entry is a known finding, with what it takes to see it again.
type Entry struct {
	ID      string   `json:"id"`
	Check   string   `json:"check"`
	Kind    string   `json:"kind"`
	Fields  []string `json:"fields,omitempty"`
	Message string   `json:"message,omitempty"`
	Seed    uint64   `json:"seed"`
	Deep    bool     `json:"deep,omitempty"`
	// Severity is a part of the id, so a cause that gets milder or worse gets another.
	Severity check.Severity `json:"severity,omitempty"`
}

// A Comparison is what became of each entry of a baseline.
type Comparison struct {
	File   string    `json:"file"`
	Known  []Finding `json:"known"`
	Fixed  []Entry   `json:"fixed"`
	Unseen []Unseen  `json:"unseen"`
}

// Unseen is an entry that did not turn up, in a run that could have missed it.
type Unseen struct {
	Entry
	Reason string `json:"reason"`
}

// An id also names a file, and is printed as it is.
var wellFormedID = regexp.MustCompile(`^[a-z]+-[0-9a-f]{8}$`)

// ReadBaseline reads the file at path. If it is optional and missing, the baseline is empty.
func ReadBaseline(path string, optional bool) (*Baseline, error) {
	b := &Baseline{path: path}
	switch err := project.ReadStrictly(path, b); {
	case errors.Is(err, fs.ErrNotExist) && optional:
		return b, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; add --update-baseline to write it", path)
	case b.Version > baselineVersion:
		return nil, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, b.Version, baselineVersion)
	case err != nil:
		return nil, err
	case b.Version != baselineVersion:
		return nil, fmt.Errorf("%s: add the line \"version: %d\"", path, baselineVersion)
	}
	for i, e := range b.Findings {
		if !wellFormedID.MatchString(e.ID) {
			return nil, fmt.Errorf("%s: finding %d has the id %q; copy one from a report, such as update-1a2b3c4d", path, i+1, e.ID)
		}
		if first := slices.IndexFunc(b.Findings, func(other Entry) bool { return other.ID == e.ID }); first < i {
			return nil, fmt.Errorf("%s: findings %d and %d are both %s; take one out", path, first+1, i+1, e.ID)
		}
	}
	return b, nil
}

// Update adds the report's findings, drops the entries that it shows to be fixed, and saves the file.
func (b *Baseline) Update(r *Report) error {
	had := len(b.Findings)
	b.Findings = slices.DeleteFunc(b.Findings, func(e Entry) bool { return !r.has(e.ID) && r.couldMiss(e) == "" })
	kept := len(b.Findings)
	for _, f := range r.Findings {
		if !slices.ContainsFunc(b.Findings, func(e Entry) bool { return e.ID == f.ID }) {
			b.Findings = append(b.Findings, Entry{f.ID, f.Check, f.Kind, f.Fields, f.Message, r.Summary.Seed, r.Summary.Deep, f.Severity})
		}
	}
	slices.SortFunc(b.Findings, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	entries, err := yaml.Marshal(append([]Entry{}, b.Findings...))
	if err != nil {
		return err
	}
	if len(b.Findings) == 0 {
		entries = append([]byte("  "), entries...)
	}
	const head = "# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.\nversion: %d\nfindings:\n%s"
	if err := writeWhole(b.path, fmt.Appendf(nil, head, baselineVersion, entries)); err != nil {
		return fmt.Errorf("cannot write the baseline %s; choose another file with --baseline: %w", b.path, err)
	}
	r.Notes = append(r.Notes, fmt.Sprintf("The baseline %s was updated: %d added, %d taken out as fixed.", b.path, len(b.Findings)-kept, had-kept))
	return nil
}

// Compare moves the known findings out of those that count, and tells what became of the other entries.
func (r *Report) Compare(b *Baseline) {
	c := Comparison{File: b.path, Known: []Finding{}, Fixed: []Entry{}, Unseen: []Unseen{}}
	for _, e := range b.Findings {
		i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Is(e.ID) })
		switch reason := r.couldMiss(e); {
		case slices.ContainsFunc(c.Known, func(f Finding) bool { return f.Is(e.ID) }): // under another of its ids
		case i >= 0:
			c.Known = append(c.Known, r.Findings[i])
		case r.has(e.ID): // accepted
		case reason != "":
			c.Unseen = append(c.Unseen, Unseen{e, reason})
		default:
			c.Fixed = append(c.Fixed, e)
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		return slices.ContainsFunc(c.Known, func(known Finding) bool { return known.ID == f.ID })
	})
	r.Baseline = c
}

func (r *Report) has(id string) bool {
	return slices.ContainsFunc(r.all(), func(f Finding) bool { return f.Is(id) })
}

// couldMiss says why the absence of a finding from this run proves nothing, if it does not.
func (r *Report) couldMiss(e Entry) (reason string) {
	i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == e.Check })
	bearsOn := func(kind string, fields ...string) bool {
		return kind == e.Kind && (len(e.Fields) == 0 || len(fields) == 0 ||
			slices.ContainsFunc(fields, func(name string) bool { return name == "" || slices.Contains(e.Fields, name) }))
	}
	switch {
	case r.Shard != nil:
		return "this is only one shard"
	case r.Summary.Stopped != "":
		return r.Summary.Stopped
	case i < 0 || r.Checks[i].Judged == 0 || r.Checks[i].NotApplicable[e.Kind] != "":
		return fmt.Sprintf("the check %s judged no case of %s", e.Check, e.Kind)
	case !slices.ContainsFunc(r.Coverage, func(c Coverage) bool { return c.Kind == e.Kind }):
		return "no sample is of the kind " + e.Kind
	case e.Seed != r.Summary.Seed:
		return fmt.Sprintf("it was found with --seed %d", e.Seed)
	case e.Deep && !r.Summary.Deep:
		return "it was found with --deep"
	case len(r.Summary.Focus) > 0 && len(e.Fields) == 0:
		return "it is about no field, and the run had a --focus"
	case slices.ContainsFunc(r.Flaky, func(f Flaky) bool { return f.Check == e.Check && bearsOn(f.Kind, f.Field) }):
		return "a suspicion like it was flaky"
	}
	for _, f := range r.all() {
		if slices.Contains(f.AlsoBreaks, e.Check) && bearsOn(f.Kind, f.Fields...) {
			return "it may now be a part of " + f.ID
		}
		if f.Check == e.Check && e.Severity != "" && f.Severity != e.Severity && bearsOn(f.Kind, f.Fields...) {
			return fmt.Sprintf("it may have become the %s %s", f.Severity, f.ID)
		}
	}
	for _, name := range e.Fields {
		if !slices.ContainsFunc(r.Coverage, func(c Coverage) bool { return c.Kind == e.Kind && c.Field == name && c.judged() }) {
			return "no edit of " + name + " was judged"
		}
	}
	return ""
}
