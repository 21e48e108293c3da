// Package report has the views of a [finding.Report]: the terminal, report.json, JUnit, SARIF, Markdown and HTML.
// It also shows a run's progress, writes --trace, and looks after the output folder.
package report

import "github.com/seatrial/seatrial/internal/finding"

// A view is a report that can be rendered.
type view struct{ *finding.Report }

// A listed finding is one of any sort: new, known or accepted.
type listed struct {
	finding.Finding
	// Excuse says why it does not count, if it does not.
	Excuse string
}

func (r view) listed() (all []listed) {
	for _, f := range r.Findings {
		all = append(all, listed{f, ""})
	}
	for _, f := range r.Baseline.Known {
		all = append(all, listed{f, "known: it is in " + r.Baseline.File})
	}
	for _, a := range r.Accepted {
		all = append(all, listed{a.Finding, "accepted: " + a.Reason})
	}
	return all
}

// groupBy keeps the order in which each key first stands.
func groupBy[T any](items []T, keyOf func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		place, found := places[keyOf(item)]
		if !found {
			place, groups = len(groups), append(groups, nil)
		}
		places[keyOf(item)], groups[place] = place, append(groups[place], item)
	}
	return groups
}
