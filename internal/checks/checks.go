// Package checks lists the checks. Each has a package of its own under this one.
package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/churn"
	"github.com/seatrial/seatrial/internal/checks/data"
	"github.com/seatrial/seatrial/internal/checks/deletion"
	"github.com/seatrial/seatrial/internal/checks/disruption"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/checks/foreign"
	"github.com/seatrial/seatrial/internal/checks/invariant"
	"github.com/seatrial/seatrial/internal/checks/isolation"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/checks/rbac"
	"github.com/seatrial/seatrial/internal/checks/ready"
	"github.com/seatrial/seatrial/internal/checks/reference"
	"github.com/seatrial/seatrial/internal/checks/restart"
	"github.com/seatrial/seatrial/internal/checks/rollback"
	"github.com/seatrial/seatrial/internal/checks/scenarios"
	"github.com/seatrial/seatrial/internal/checks/stale"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/checks/upgrade"
	"github.com/seatrial/seatrial/internal/checks/value"
	"github.com/seatrial/seatrial/internal/checks/wiring"
)

// All returns every check. Where two meet one bug, the earlier reports it, so a new check goes last.
func All() []*check.Check { return append(slices.Clone(builtIn), scenarioCheck) }

var scenarioCheck = scenarios.Beside(builtIn...)

var builtIn = []*check.Check{
	update.Check, value.Check, ready.Check, upgrade.Check, panics.Check, drift.Check, foreign.Check,
	churn.Check, deletion.Check, restart.Check, rollback.Check, rbac.Check, isolation.Check, wiring.Check,
	stale.Check, disruption.Check, reference.Check, invariant.Check, data.Check,
}

// Names returns the names of [All].
func Names() (names []string) {
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the checks of these names, or all if there is no name.
func Named(names ...string) ([]*check.Check, error) {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no check %q; the checks are %s", name, strings.Join(Names(), ", "))
		}
	}
	return slices.DeleteFunc(All(), func(c *check.Check) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}
