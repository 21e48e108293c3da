package stable

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
)

func exists(node) Status { return Status{State: Stable, Reason: "it exists"} }

func service(o node) Status {
	if o.at("spec", "type").text() == "LoadBalancer" {
		return loadBalancer(o)
	}
	return exists(o)
}

func loadBalancer(o node) Status {
	if len(o.at("status", "loadBalancer", "ingress").items()) == 0 {
		return Status{State: Progressing, Reason: "it has no address yet"}
	}
	return Status{State: Stable, Reason: "it has an address"}
}

func volume(o node) Status {
	if o.at("status", "phase").text() == "Failed" {
		return Status{State: Failed, Reason: o.at("status").why("it has failed")}
	}
	return exists(o)
}

func claim(o node) Status {
	switch o.at("status", "phase").text() {
	case "Lost":
		return Status{State: Failed, Reason: "its volume is lost"}
	case "Bound":
	default:
		return Status{State: Progressing, Reason: "it is not bound"}
	}
	have, want := storage(o.at("status", "capacity")), storage(o.at("spec", "resources", "requests"))
	if have < want {
		return Status{Progressing, "bytes of storage", have, want}
	}
	return Status{State: Stable, Reason: "it is bound"}
}

func storage(resources node) int64 {
	n := resources.at("storage")
	if quantity, err := resource.ParseQuantity(n.text()); err == nil {
		return quantity.Value()
	}
	return n.numberOr(0)
}

// disruptionBudget does not ask that a disruption be allowed: many budgets allow none.
// Nor does it wait for more pods than there are to be: a workload may be scaled below
// its budget, even to 0.
func disruptionBudget(o node) Status {
	if allowed := o.condition("DisruptionAllowed"); allowed.at("reason").text() == "SyncFailed" {
		return Status{State: Progressing, Reason: allowed.why("")}
	}
	status := Status{Stable, "pods healthy", o.count("currentHealthy"), o.count("desiredHealthy")}
	switch {
	case status.Have >= status.Want:
	case status.Have == o.count("expectedPods"):
		status.Want = status.Have
	default:
		status.State = Progressing
	}
	return status
}

func definition(o node) Status {
	if names := o.condition("NamesAccepted"); names.fails() {
		return Status{State: Failed, Reason: names.why("its names are taken")}
	}
	if !o.condition("Established").holds() {
		return Status{State: Progressing, Reason: "it is not established"}
	}
	return Status{State: Stable, Reason: "it is established"}
}

// byConditions judges any other kind by Ready or else Available, and by kstatus's
// Stalled and Reconciling.
func byConditions(o node) Status {
	ready := o.condition("Ready")
	if !ready.exists() {
		ready = o.condition("Available")
	}
	for _, seen := range []node{o.at("status", "observedGeneration"), ready.at("observedGeneration")} {
		if status, stale := behind(o, seen); stale {
			return status
		}
	}
	if stalled := o.condition("Stalled"); stalled.holds() {
		if status, stale := behind(o, stalled.at("observedGeneration")); stale {
			return status
		}
		return Status{State: Failed, Reason: stalled.why("it is stalled")}
	}
	if reconciling := o.condition("Reconciling"); reconciling.holds() {
		return Status{State: Progressing, Reason: reconciling.why("it is reconciling")}
	}
	reason := ready.why(fmt.Sprintf("%s is %s", ready.at("type").text(), ready.at("status").text()))
	switch {
	case !ready.exists():
		return Status{State: Unknown, Reason: "its kind has no rule, and it has no Ready or Available condition"}
	case ready.holds():
		return Status{State: Stable, Reason: reason}
	case !ready.fails():
		return Status{State: Unknown, Reason: reason}
	}
	switch ready.at("reason").text() {
	case reasons[Failed], reasonRefused:
		return Status{State: Failed, Reason: reason}
	case reasons[Paused]:
		return Status{State: Paused, Reason: reason}
	}
	return Status{State: Progressing, Reason: reason}
}
