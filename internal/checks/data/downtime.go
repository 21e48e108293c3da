package data

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/scenario"
)

// reportDowntime has the longest for each sort of step, among those after which the application was up again.
func reportDowntime(env check.Env, h check.History) ([]check.Case, []string) {
	longest := map[string]time.Duration{}
	for steps, t := range h.Runs {
		for i, record := range t.Steps {
			if step := steps[i]; i > 0 && record.Data != nil && step.Hold.What == "" && record.Data.Unreadable == 0 && setup.IsUp(env, t.Until(i+1)) {
				if sort := sortOf(step); sort != "" {
					longest[sort] = max(longest[sort], record.Data.Downtime)
				}
			}
		}
	}
	var parts []string
	for _, sort := range slices.Sorted(maps.Keys(longest)) {
		parts = append(parts, fmt.Sprintf("%s %.1f s", sort, longest[sort].Seconds()))
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return nil, []string{fmt.Sprintf("The longest that %s did not answer a read, with its probes' delays cut short: %s.", env.Ref, strings.Join(parts, ", "))}
}

func sortOf(step scenario.Step) string {
	switch {
	case step.Fault != nil:
		return "a crash of the operator"
	case step.Verb == scenario.Apply:
		return "an edit"
	case step.Verb == scenario.Upgrade:
		return "an upgrade"
	}
	return string(step.Disruption)
}
