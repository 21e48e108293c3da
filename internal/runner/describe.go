package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

func (s *subject) describe(steps scenario.Scenario) []string {
	texts := describe(s.Sample, steps)
	if s.IsLive {
		texts[0] = "with live pods, " + texts[0]
	}
	return texts
}

// describe tells steps in words, each resource by how it differs from the one before.
func describe(sample field.Object, steps scenario.Scenario) (texts []string) {
	existing := map[string]field.Object{}
	for _, step := range steps {
		var text string
		switch step.Verb {
		case scenario.Apply:
			resource := field.Decode(step.Objects[0])
			name := step.Namespace + "/" + objects.Metadata(step.Objects[0]).Name
			if previous := existing[name]; previous != nil {
				text = "edit it: " + describeChanges(previous, resource)
			} else if text = "create the sample"; step.Namespace != "" {
				text += " in the namespace " + step.Namespace
			} else if changes := describeChanges(sample, resource); changes != "" {
				text += ", but " + changes
			}
			text += describeStandIns(resource)
			for _, ref := range step.Withholds {
				text += "; leave out the " + ref.String()
			}
			existing[name] = resource
		case scenario.Delete:
			delete(existing, "/"+step.Target.Name)
			if text = "delete " + step.Target.String(); step.Foreground {
				text += " in the foreground"
			}
		case scenario.Tamper:
			text = describeTampering(step)
		case scenario.Reconcile:
			if text = "make the operator reconcile"; step.Trigger == scenario.Restart {
				text = "restart the operator"
			} else if step.Trigger == scenario.Annotation {
				text += ", by annotating the resource"
			}
		case scenario.Wait:
			if text = "let it go on"; step.Long {
				text = "wait until the operator's retries are far apart"
			}
		case scenario.Upgrade:
			text = "upgrade the operator from the previous release"
		case scenario.Supply:
			text = "create the " + step.Target.String()
		case scenario.Disrupt:
			text = describeDisruption(step)
		}
		for _, other := range step.Others {
			text = strings.TrimSuffix(fmt.Sprintf("apply the %v %s; %s", field.Decode(other)["kind"], objects.Metadata(other).Name, text), "; by hand: ")
		}
		text += describeHold(step.Hold)
		if step.Fault != nil {
			text += describeFault(*step.Fault)
		}
		texts = append(texts, text)
	}
	return texts
}

func describeHold(hold scenario.Hold) string {
	resource := cmp.Or(hold.Resource, "every kind")
	switch hold.What {
	case "":
		return ""
	case scenario.Termination:
		return ", while pods take their time to end"
	case scenario.Watch:
		return ", while its cache of " + resource + " is behind"
	case scenario.ExpiredWatch:
		return ", while the operator's watch of " + resource + " is down"
	case scenario.OldList:
		return ", and give it a list of " + resource + " from before the last change"
	case scenario.Operator:
		return ", while the operator does not run"
	case scenario.APIServer:
		return ", while the operator cannot reach the API server"
	}
	return fmt.Sprintf(", with the %s of every %s held", hold.What, cmp.Or(hold.Kind, "workload"))
}

var disruptionWords = map[scenario.Disruption]string{
	scenario.Evict:      "evict POD",
	scenario.Crash:      "have the containers of POD crash",
	scenario.Fail:       "have the kubelet end POD, which stays as Failed",
	scenario.NewAddress: "have POD come back with a new address",
	scenario.DeleteAll:  "delete all pods at once",
	scenario.DeleteHalf: "delete every other pod at once, in the order of their names",
	scenario.Drain:      "drain the node of POD",
	scenario.Uncordon:   "uncordon the node",
}

func describeDisruption(step scenario.Step) string {
	pod := "a pod"
	if target := step.Target; target != nil && target.Kind == "Pod" {
		pod = "the " + target.String()
	} else if target != nil {
		pod += " of the " + target.String()
	}
	return strings.Replace(disruptionWords[step.Disruption], "POD", pod, 1)
}

func describeStandIns(resource field.Object) (text string) {
	for _, need := range plan.Needs(resource) {
		article := "a"
		if need.Kind == "IngressClass" {
			article = "an"
		}
		switch {
		case !need.MadeUp || need.Maker == plan.ByOperator:
		case need.Maker == plan.ByEither:
			text += fmt.Sprintf("; %s %s %s is made for it if the operator makes none", article, need.Kind, need.Name)
		default:
			text += fmt.Sprintf("; %s %s %s is made for it", article, need.Kind, need.Name)
		}
	}
	return text
}

func describeTampering(step scenario.Step) string {
	if len(step.Patches) > 0 && strings.Contains(string(step.Patches[0].Patch), scenario.TriggerMark) {
		return "make the operator reconcile, by annotating its children"
	}
	var parts []string
	for _, ref := range step.Removes {
		parts = append(parts, "delete "+ref.String())
	}
	var targets []string
	for i, patch := range step.Patches {
		targets = append(targets, patch.Target.String())
		if i == len(step.Patches)-1 || string(step.Patches[i+1].Patch) != string(patch.Patch) {
			parts, targets = append(parts, fmt.Sprintf("on %s, %s", strings.Join(targets, " and "), describeChanges(nil, field.Decode(patch.Patch)))), nil
		}
	}
	return "by hand: " + strings.Join(parts, "; ")
}

func describeFault(f scenario.Fault) string {
	write := strings.TrimSpace(fmt.Sprintf("%s of %s %s", f.Verb, strings.TrimSuffix(f.Resource+"/"+f.Subresource, "/"), f.Name))
	if f.Nth > 1 {
		write += fmt.Sprintf(" (number %d)", f.Nth)
	}
	return strings.Replace(faultWords[f.Type], "WRITE", write, 1)
}

var faultWords = map[scenario.FaultType]string{
	scenario.Kill:       ", and kill the operator after its WRITE",
	scenario.KillBefore: ", and kill the operator before its WRITE",
	scenario.Stop:       ", and stop the operator after its WRITE, until the next step",
	scenario.Conflict:   ", and fail the operator's WRITE with a conflict",
	scenario.Failure:    ", and fail the operator's WRITE with a 500",
	scenario.LostReply:  ", and lose the reply to the operator's WRITE",
	scenario.Delay:      ", and delay the operator's WRITE until the next step",
	scenario.Lag:        ", and let the operator's cache miss its own WRITE for a moment",
}

func describeChanges(from, to field.Object) string {
	const most, longest = 4, 120
	var parts []string
	changes := field.Changes(from, to)
	for _, path := range changes[:min(most, len(changes))] {
		value, found := field.Get(to, path)
		if text, isText := value.(string); isText && len(text) > longest {
			value = fmt.Sprintf("%.40q and so on, %d bytes in all", text, len(text))
		} else if isText {
			value = fmt.Sprintf("%q", text)
		} else {
			value, _ = json.Marshal(value) // it was decoded from JSON
		}
		if found {
			parts = append(parts, fmt.Sprintf("set %s to %s", path, value))
		} else {
			parts = append(parts, "remove "+path.String())
		}
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(parts, ", ")
}
