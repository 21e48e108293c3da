package since

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Selection is the cases that reach changed code, and those that the map does not know.
type Selection struct {
	unaffected map[string]bool
	// changedText has the lines that differ, in lower case.
	changedText string
	// Functions are the names of those that have changed.
	Functions []string
}

// Select reads the map in an output folder. Its error says why every case must run.
func Select(ctx context.Context, out string, inputs map[string]string, changes *Changes) (*Selection, error) {
	m, err := readMap(out)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if m.Inputs[name] != inputs[name] {
			return nil, fmt.Errorf("the run that left the map differs in %s", name)
		}
	}
	// What has changed since the map was made may have changed what its cases reach.
	if changes.addSince(ctx, m.Commit) != nil {
		return nil, errors.New("the map is from a commit that this repository has not got")
	}
	if changes.unplaced != "" {
		return nil, errors.New(changes.unplaced)
	}
	if unreached := changes.unreached(m); len(unreached) > 0 {
		return nil, fmt.Errorf("%s is not in the map, and no other change shows who calls it", unreached[0].Name)
	}
	s := &Selection{unaffected: map[string]bool{}}
	var changed []int
	for _, c := range changes.functions {
		switch i := slices.Index(m.Functions, c.Key()); {
		case i >= 0 && m.AtStart.Has(i):
			return nil, fmt.Errorf("%s has changed, which runs when the operator starts", c.Name)
		case i >= 0:
			changed = append(changed, i)
		}
		s.Functions, s.changedText = append(s.Functions, c.Name), s.changedText+strings.ToLower(c.lines)
	}
	s.Functions = slices.Compact(slices.Sorted(slices.Values(s.Functions)))
	for id, reached := range m.Cases {
		if !slices.ContainsFunc(changed, reached.Has) {
			s.unaffected[id] = true
		}
	}
	if len(s.unaffected) == len(m.Cases) { // to run nothing would pass with nothing tested
		return nil, errors.New("no case is known to reach any changed code")
	}
	return s, nil
}

// Has reports whether a case is to be run.
func (s *Selection) Has(id string) bool { return !s.unaffected[id] }

// Names reports whether a changed line has the name of a field. Its cases are the likeliest to fail.
func (s *Selection) Names(field string) bool {
	const distinctive = 4
	key := strings.ToLower(field[strings.LastIndex(field, ".")+1:])
	return len(key) >= distinctive && strings.Contains(s.changedText, key)
}
