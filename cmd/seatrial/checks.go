package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/project"
)

// chooseChecks returns those to run, and why others are switched off. What --checks names is always run.
func chooseChecks(names []string, skip map[string]string, focused bool) (chosen []*check.Check, skipped map[string]string, err error) {
	if _, err := checks.Named(slices.Sorted(maps.Keys(skip))...); err != nil {
		return nil, nil, fmt.Errorf("%s, under skip: %w", project.ConfigName, err)
	}
	if len(names) > 0 {
		chosen, err = checks.Named(names...)
		return chosen, nil, err
	}
	skipped = map[string]string{}
	for _, c := range checks.All() {
		switch {
		case skip[c.Name] != "":
			skipped[c.Name] = skip[c.Name]
		case focused && c.Scope == check.WholeResource:
			skipped[c.Name] = "it is about no field, so with --focus it runs only if --checks names it"
		default:
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return nil, nil, fmt.Errorf("%s switches every check off; take one out of skip", project.ConfigName)
	}
	return chosen, skipped, nil
}
