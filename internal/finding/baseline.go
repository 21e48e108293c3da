package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
)

// A Baseline is a file of known findings, which fail no run.
type Baseline struct {
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`

	path string
}

// An Entry is a known symptom, with what it takes to see it again.
type Entry struct {
	ID     string   `json:"id"`
	Check  string   `json:"check"`
	Kind   string   `json:"kind"`
	Fields []string `json:"fields,omitempty"`
	// Cases has the one that showed it in each field.
	Cases   map[string]CaseID `json:"cases,omitempty"`
	Message string            `json:"message,omitempty"`
	Seed    uint64            `json:"seed"`
	Deep    bool              `json:"deep,omitempty"`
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

// Update adds the report's symptoms and their new fields, drops what it shows to be fixed, and saves the file.
func (b *Baseline) Update(r *Report) error {
	entries := []Entry{}
	for _, e := range b.Findings {
		if r.has(e.ID) || r.couldMiss(e) != "" {
			entries = append(entries, r.refreshed(e))
		}
	}
	kept := len(entries)
	for _, s := range symptomsOf(r.Findings) {
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.ID == s.ID }) {
			place := slices.IndexFunc(entries, func(e Entry) bool { return e.ID > s.ID })
			if place < 0 {
				place = len(entries)
			}
			entries = slices.Insert(entries, place, Entry{s.ID, s.Check, s.Kind, s.testedFields(), s.Cases, s.Message, r.Summary.Seed, r.Summary.Deep, s.Severity})
		}
	}
	if err := b.save(entries); err != nil {
		return fmt.Errorf("cannot write the baseline %s, which is left as it was: %w", b.path, err)
	}
	r.Notes = append(r.Notes, fmt.Sprintf("The baseline %s was updated: %d added, %d taken out as fixed.", b.path, len(entries)-kept, len(b.Findings)-kept))
	b.Findings = entries
	return nil
}

// refreshed is an entry with the fields that its symptom has now, and those that this run did not show to be fixed.
func (r *Report) refreshed(e Entry) Entry {
	symptoms := symptomsOf(r.Findings)
	i := slices.IndexFunc(symptoms, func(s Symptom) bool { return s.ID == e.ID })
	if i < 0 {
		return e
	}
	s, cases := symptoms[i], map[string]CaseID{}
	fields := sorted(where(e.Fields, func(name string) bool {
		alone := e
		alone.Fields = []string{name}
		return slices.Contains(s.testedFields(), name) || r.couldMiss(alone) != ""
	}), s.testedFields())
	for _, name := range append(slices.Clone(fields), NoField) {
		// The stored case stays while it still fails, so that an update changes no more than it must.
		stillFails := slices.ContainsFunc(r.results, func(c CaseResult) bool { return c.ID == e.Cases[name] && c.Check == e.Check && !c.Passed })
		if id := s.Cases[name]; id != "" && (e.Cases[name] == "" || !stillFails && e.Seed == r.Summary.Seed) {
			cases[name] = id
		} else if e.Cases[name] != "" {
			cases[name] = e.Cases[name]
		}
	}
	e.Fields, e.Cases = fields, cases
	return e
}

// Compare moves the known symptoms out of those that count, and tells what became of the other entries.
func (r *Report) Compare(b *Baseline) {
	c := Comparison{File: b.path, Fixed: []Entry{}, Unseen: []Unseen{}}
	for _, e := range b.Findings {
		switch reason := r.couldMiss(e); {
		case r.has(e.ID):
		case reason != "":
			c.Unseen = append(c.Unseen, Unseen{e, reason})
		default:
			c.Fixed = append(c.Fixed, e)
		}
	}
	symptoms, listed := symptomsOf(r.Findings), map[string]bool{}
	for i, s := range symptoms {
		if entries := where(b.Findings, func(e Entry) bool { return s.Is(e.ID) }); len(entries) > 0 {
			symptoms[i].NewFields = where(s.testedFields(), func(name string) bool {
				return !slices.ContainsFunc(entries, func(e Entry) bool { return e.covers(name) })
			})
			listed[s.ID] = len(symptoms[i].NewFields) == 0
		}
	}
	var known, counting []Symptom
	explainers := Explainers(r.allSymptoms())
	for _, s := range symptoms {
		// What another check's symptom explains is the same bug seen twice, and older baselines do not list it.
		if listed[s.ID] || listed[explainers[s.ID]] {
			s.NewFields = nil
			known = append(known, s)
		} else {
			counting = append(counting, s)
		}
	}
	c.Known = FindingsOf(known)
	r.Findings, r.Baseline = FindingsOf(counting), c
}

// covers is also true of the parts of a listed field, which --deep names one by one.
func (e Entry) covers(name string) bool {
	return slices.ContainsFunc(e.Fields, func(listed string) bool {
		rest, found := strings.CutPrefix(name, listed)
		return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

func (r *Report) has(id string) bool {
	return slices.ContainsFunc(r.allSymptoms(), func(s Symptom) bool { return s.Is(id) })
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
	case r.Summary.Lost != "":
		return r.Summary.Lost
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
		return "a violation like it was flaky"
	}
	for _, s := range r.allSymptoms() {
		if slices.Contains(s.unlistedChecks, e.Check) && bearsOn(s.Kind, s.testedFields()...) {
			return "it may now be a part of " + s.ID
		}
		if s.Check == e.Check && e.Severity != "" && s.Severity != e.Severity && bearsOn(s.Kind, s.testedFields()...) {
			return fmt.Sprintf("it may have become the %s %s", s.Severity, s.ID)
		}
	}
	if len(e.Fields) == 0 {
		return r.unpassed(e, NoField)
	}
	return cmp.Or(each(e.Fields, func(name string) string { return r.unpassed(e, name) })...)
}

// unpassed says why the steps that showed an entry in one field have not passed, if they have not.
// An entry that does not say which they were needs every case that they could have been.
func (r *Report) unpassed(e Entry, name string) (reason string) {
	own := where(r.results, func(c CaseResult) bool {
		if id := e.Cases[name]; id != "" {
			return c.Check == e.Check && c.ID == id
		}
		return c.Check == e.Check && c.Kind == e.Kind && (name == NoField || c.Field == name)
	})
	steps := "its steps"
	if name != NoField {
		steps += " for " + name
	}
	if len(own) == 0 {
		return steps + " were not among the cases of this run; replay it, and take it out by hand if it is gone"
	}
	if i := slices.IndexFunc(own, func(c CaseResult) bool { return !c.Passed }); i >= 0 {
		return steps + " did not pass: " + own[i].Reason
	}
	return ""
}
