package reference_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/reference"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func copies(source string) Operator {
	return When(Not(Lacks(source)), func(c *Cluster) { c.Own(Shop, "Secret copy", "data: {user: ?}", c.Field(source, "data.user")) })
}

func TestReference(t *testing.T) {
	follows, givenUp := copies("Secret keys"), func(c *Cluster) bool { return c.Field(Shop, "status.gaveUp") != nil }
	s := checktest.Setup{Check: reference.Check, Spec: "login: keys", Given: []field.Object{tracetest.Object("Secret keys", "data: {user: c2VzYW1l}")}}
	s.Test(t, "correct", All(Serves, follows), "passed")
	s.Test(t, "it gives up", All(Serves, When(AtFirst, When(Lacks("Secret keys"), Says("gaveUp: true"))), When(Not(givenUp), follows)),
		"error: Secret Secret absent", "comes after the resource, one Secret is missing", "leave out the Secret keys; create the Secret keys")
	s.Test(t, "it reads the values once", All(Serves, When(Lacks("Secret copy"), follows)), "warning: Secret rotated", "never arrive")
	s.Test(t, "it does not watch", All(Serves, On(scenario.Apply, follows), On(scenario.Reconcile, follows)), "warning: late")
	s.Test(t, "it looks again on a timer", All(Serves, On(scenario.Apply, follows), On(scenario.Reconcile, follows), When((*Cluster).TimerFired, follows)), "waived: timer")
	s.Test(t, "it makes a missing Secret itself", All(Serves, When(Exists, Generates("Secret keys")), follows), "passed")

	s.Given = []field.Object{tracetest.Object("ConfigMap keys", "data: {user: c2VzYW1l}")}
	s.Test(t, "a ConfigMap is no password", All(Serves, When(Lacks("Secret copy"), copies("ConfigMap keys"))), "error: ConfigMap rotated")

	s.Spec = "login: other"
	s.Test(t, "it names nothing", Serves, "skipped", "names no Secret")
}

func TestAChildThatComesFromAPoolThisTimeIsNoFinding(t *testing.T) {
	s := checktest.Setup{Check: reference.Check, Spec: "login: keys", Given: []field.Object{tracetest.Object("Secret keys", "data: {password: c2VzYW1l}")}}
	s.Test(t, "after a wait", When(Exists, Serves, func(c *Cluster) {
		switch {
		case c.Get("Secret keys") == nil:
			c.Memory["waited"] = true
		case len(c.All("Template")) > 0:
		case c.Memory["waited"]:
			c.Own(Shop, "Template spare-"+tracetest.Random(), "metadata: {generateName: spare-}")
		default:
			c.Own(Shop, "Template mine", "")
		}
	}), "passed")
}
