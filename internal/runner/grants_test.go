package runner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// lacking are clusters whose operator hangs on the first of its caches that it has no permission for.
func lacking(permissions []string, then operator) checktest.Clusters {
	return func(order protocol.Order) *trace.Trace {
		return tracetest.Run(order.Scenario, func(c *cluster) {
			for _, permission := range permissions {
				denial := c.Deny("watch", permission)
				if denial.Granted = slices.Contains(order.Granted, permission); !denial.Granted {
					return
				}
			}
			then(c, order.Pace)
		})
	}
}

func TestAMissingRuleHidesNoOtherBug(t *testing.T) {
	permissions := []string{"poddisruptionbudgets.policy", "secrets"}
	result := must(runnerOf(runner.Options{Checks: named("update", "rbac")}, "tier").Run(t.Context(), lacking(permissions, stale), checktest.Unobserved{}))
	var names []string
	for _, found := range result.Symptoms {
		if names = append(names, found.Check); found.Severity != check.Error || !slices.Equal(found.Replay.Granted, permissions) {
			t.Errorf("want an error that replays with the grants, got %+v", found)
		}
	}
	if slices.Sort(names); !slices.Equal(names, []string{"rbac", "rbac", "update"}) || len(result.Flaky) > 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
	if notes := strings.Join(result.Notes, " "); !strings.Contains(notes, "lacks rules for poddisruptionbudgets.policy, secrets") {
		t.Errorf("got the notes %q", notes)
	}
}

func TestNothingIsGrantedUnreported(t *testing.T) {
	_, err := runnerOf(runner.Options{}, "tier").Run(t.Context(), lacking([]string{"secrets"}, correct), checktest.Unobserved{})
	if err == nil || !strings.Contains(err.Error(), "Is its role enough") {
		t.Errorf("without the check rbac, got %v", err)
	}
}

func TestAProbeIsNotGranted(t *testing.T) {
	found := onlySymptom(t, run(t, runnerOf(runner.Options{Checks: named("rbac")}, "tier"), func(c *cluster, pace protocol.Pace) {
		c.Deny("list", "nodes")
		correct(c, pace)
	}))
	if found.Severity != check.Warning || len(found.Replay.Granted) > 0 {
		t.Errorf("got %+v", found)
	}
}
