package disruption

import (
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

const rejoinFix = "In each reconcile, compare the application's own list of members with the pods. Introduce those that are new or have moved, and forget those that are gone, also with no quorum."

func planLive(env, simulated check.Env) ([]check.Case, string) {
	return setup.LiveDisruptions(env, simulated), ""
}

// judgeLive compares the end with the moment before the disruption, and not with another run: each gives its pods other parts.
func judgeLive(env check.Env, c check.Case) check.Verdict {
	t := env.Run(c.Steps)
	before := t.Until(disruptStep)
	if !setup.IsUp(env, before) {
		return setup.NotUpAtFirst()
	}
	if crash, crashed := logs.CrashIn(t); crashed {
		return check.Violates(crashes(c, crash))
	}
	if verdict, unusable := check.Unusable(t); unusable {
		return check.CannotTell("%s", verdict.Reason)
	}
	if !t.Last().FaultInjected {
		return check.Verdict{}
	}
	evidence := setup.Down(env, t)
	if len(evidence) == 0 {
		evidence = setup.FewerPods(t, []*trace.Trace{before})
	}
	if was, is := before.Last().Data, t.Last().Data; was != nil && was.Refusal == "" && is.Refusal != "" {
		evidence = append(evidence, check.Evidence{Ref: env.Ref, Path: "data.write", Want: "(acknowledged)", Got: is.Refusal})
	}
	if len(evidence) == 0 {
		return check.Passed()
	}
	message := setup.Story(scenario.Disruption(c.Aspect)) + ", the application does not come back."
	if c.About == setup.WithClaims {
		message = strings.TrimSuffix(message, ".") + ", though its claims are still there."
	}
	return check.Violates(check.Violation{
		Symptom: strings.TrimSpace("down after " + string(c.Aspect) + " " + c.About), Severity: check.Error, AnyField: true,
		Message: message, Fix: rejoinFix, Objects: evidence, Log: t.Last().PodLog,
	})
}
