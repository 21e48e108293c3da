package update_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
)

func TestSequences(t *testing.T) {
	s := checktest.Of(update.Check, checktest.Edit("spec.extra", "extra: true", "extra: false"))
	prunes := When(Has("extra", false), Removes("Ingress web"))
	makes := func(c *Cluster) { c.Own(Shop, "Ingress web", "") }
	s.Test(t, "off and on", All(Serves, prunes, When(Has("extra", true), makes)), "passed", "set spec.extra to false; edit it: set spec.extra to true] passed")
	s.Test(t, "it remembers having made it", All(Serves, prunes, When(Has("extra", true), func(c *Cluster) {
		if c.Field(Shop, "status.made") == nil {
			All(makes, Says("made: true"))(c)
		}
	})), "error: sequence Ingress absent", `After "off and on again", one Ingress is missing`)
	s.Test(t, "what fails alone is not for a sequence", All(Serves, prunes, When(AtFirst, When(Has("extra", true), makes))), "passed")

	s = checktest.Of(update.Check)
	s.Test(t, "it takes the newest generation for done", When(Exists, func(c *Cluster) {
		if c.Memory["busy"] { // it goes on with the reconcile that was delayed
			c.Own(Shop, "Service web", WebService, c.Field(Shop, "status.applying"))
		} else if c.Field(Shop, "status.done") != c.Field(Shop, "metadata.generation") {
			c.Memory["busy"] = true
			c.Status("applying: ?", c.Spec("tier"))
			Serves(c)
		}
		c.Memory["busy"] = false
		c.Status("done: ?", c.Field(Shop, "metadata.generation"))
	}), "error: sequence Service metadata.labels", "in the middle of a reconcile")
}
