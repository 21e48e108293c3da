package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestAControlRunTellsATaskFromAServer(t *testing.T) {
	const bare = "spec: {restartPolicy: Never, containers: [{name: ?}]}"
	// migrates makes its Service, which it never updates, only once the migration has ended. It replaces its server if that ends.
	migrates := func(needsMigration func(*cluster) bool) checktest.Clusters {
		var mu sync.Mutex
		return func(order protocol.Order) *trace.Trace {
			mu.Lock()
			defer mu.Unlock()
			return tracetest.Run(order.Scenario, func(c *cluster) {
				if c.PutOnce("Pod server", bare, "server"); slices.Contains(order.Tasks, "server") {
					c.Remove("Pod server")
					c.Put("Pod server", bare, "server")
					c.PutOnce("ConfigMap crashes", "")
				}
				if needsMigration(c) {
					c.PutOnce("Pod migration", bare, "migrate")
				}
				if !needsMigration(c) || slices.Contains(order.Tasks, "migrate") {
					c.PutOnce("Service web", labels, c.Spec("tier"), nil)
				}
			})
		}
	}
	for name, needsMigration := range map[string]func(*cluster) bool{
		"in the sample":     func(*cluster) bool { return true },
		"only with an edit": func(c *cluster) bool { return c.Spec("tier") != nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := runnerOf(runner.Options{}, "tier")
			var mu sync.Mutex
			var confirmed []string
			r.OnTrace(func(order protocol.Order, _ *trace.Trace) {
				mu.Lock()
				defer mu.Unlock()
				if order.Pace.NewProcess {
					confirmed = append(confirmed, order.Tasks...)
				}
			})
			result := must(r.Run(t.Context(), migrates(needsMigration), checktest.Unobserved{}))
			if !slices.ContainsFunc(result.Symptoms, func(s finding.Symptom) bool { return strings.Contains(s.Message, "metadata.labels of the Service") }) {
				t.Errorf("the Service behind the task was not tested: %s", tracetest.JSON(result.Symptoms))
			}
			if slices.Contains(confirmed, "server") {
				t.Error("the server was taken for a task")
			}
		})
	}
}

func TestATaskThatAnUpdateWaitsForEnds(t *testing.T) {
	var mu sync.Mutex
	clusters := checktest.Clusters(func(order protocol.Order) *trace.Trace {
		mu.Lock()
		defer mu.Unlock()
		return tracetest.Run(order.Scenario, func(c *cluster) {
			const data = "data: {tier: ?}"
			c.PutOnce("Pod migration", "spec: {restartPolicy: Never, containers: [{name: migrate}]}")
			c.PutOnce("ConfigMap c", "data: {tier: none}")
			if slices.Contains(order.Tasks, "migrate") {
				c.Put("ConfigMap c", data, fmt.Sprint(c.Spec("tier")))
			}
		})
	})
	result := must(runnerOf(runner.Options{}, "tier").Run(t.Context(), clusters, checktest.Unobserved{}))
	if !slices.ContainsFunc(result.Coverage, func(c finding.Coverage) bool { return c.Field == "spec.tier" && c.Outcome == finding.Effect }) {
		t.Errorf("got %+v", result.Coverage)
	}
}

func TestAPodOfTheSampleThatCannotStartIsNamed(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, pace protocol.Pace) {
		correct(c, pace)
		c.PutOnce("Pod app", "spec: {restartPolicy: Always}, status: {phase: Pending, containerStatuses: [{state: {waiting: {message: no such Secret}}}]}")
	})
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "Pod app does not start: no such Secret") {
		t.Errorf("got %q", result.Notes)
	}
}

func TestTheGroupsThatTheOperatorMissesAreNamed(t *testing.T) {
	clusters := troubled(correct, func(_ protocol.Order, t *trace.Trace) { t.MissingGroups = []string{"route.example.com"} })
	result := must(runnerOf(runner.Options{}, "tier").Run(t.Context(), clusters, checktest.Unobserved{}))
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "does not have: route.example.com.") {
		t.Errorf("got %q", result.Notes)
	}
}
