package restart

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/check"
)

// diagnose goes by the write that was disturbed. What is missing afterwards depends on how far the operator had got.
func diagnose(_ check.Env, c check.Case, _ check.Violation) (check.Cause, bool) {
	fault := c.Steps[len(c.Steps)-1].Fault
	return check.Cause{
		Name:    fmt.Sprint(len(c.Steps), " ", c.Steps[len(c.Steps)-1].Verb, " ", fault.Verb, " ", fault.Resource, " ", fault.Subresource),
		Message: fmt.Sprintf("After a crash or a failure at its %s of %s, the operator never ends as it does undisturbed.", fault.Verb, fault.Resource),
		Fix:     decideAnew,
	}, true
}
