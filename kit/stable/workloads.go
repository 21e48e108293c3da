package stable

import "fmt"

// observed guards a rule that reads counts. Right after an edit those are still the
// full counts of the generation before.
func observed(rule func(node) Status) func(node) Status {
	return func(o node) Status {
		seen := o.at("status", "observedGeneration")
		if !seen.exists() {
			return Status{State: Progressing, Reason: "its controller has not seen it yet"}
		}
		if status, stale := behind(o, seen); stale {
			return status
		}
		return rule(o)
	}
}

func behind(o, observedGeneration node) (Status, bool) {
	have, haveOK := observedGeneration.number()
	want, wantOK := o.at("metadata", "generation").number()
	switch {
	case !observedGeneration.exists():
		return Status{}, false
	case !haveOK || !wantOK:
		return Status{State: Unknown, Reason: "generation and observedGeneration are not both whole numbers"}, true
	}
	return Status{Progressing, "generation observed", have, want}, have != want
}

// A tally is one count that has to reach its goal.
type tally struct {
	what       string
	have, want int64
}

// ladder stops at the first tally that is off, and is stable on the last.
func ladder(tallies ...tally) Status {
	for _, t := range tallies {
		if t.have != t.want {
			return Status{Progressing, t.what, t.have, t.want}
		}
	}
	last := tallies[len(tallies)-1]
	return Status{Stable, last.what, last.have, last.want}
}

func replicas(o node) int64 { return o.at("spec", "replicas").numberOr(1) }

func deployment(o node) Status {
	want := replicas(o)
	status := ladder(
		tally{"pods updated", o.count("updatedReplicas"), want},
		tally{"pods, old and new", o.count("replicas"), want},
		tally{"pods available", o.count("availableReplicas"), want},
	)
	switch {
	case status.State == Stable:
		return unlessTerminating(o, status)
	case o.at("spec", "paused").isTrue():
		status.State = Paused
	case o.condition("Progressing").at("reason").text() == "ProgressDeadlineExceeded":
		if editedSinceDeadline(o) {
			return perhapsMended
		}
		return pastDeadline(o)
	}
	return withReplicaFailure(o, status)
}

func replicaSet(o node) Status {
	want := replicas(o)
	return withReplicaFailure(o, unlessTerminating(o, ladder(
		tally{"pods", o.count("replicas"), want},
		tally{"pods available", o.count("availableReplicas"), want},
	)))
}

// unlessTerminating waits for pods that are shutting down. They are in no other count,
// but may still serve requests and hold volumes.
func unlessTerminating(o node, status Status) Status {
	if terminating := o.count("terminatingReplicas"); terminating > 0 && status.State == Stable {
		return Status{Progressing, "pods terminating", terminating, 0}
	}
	return status
}

// withReplicaFailure adds the cause, but does not fail: the controller retries, and
// a quota frees up or a ServiceAccount arrives in the course of many a good rollout.
func withReplicaFailure(o node, status Status) Status {
	if failure := o.condition("ReplicaFailure"); failure.holds() && status.State == Progressing {
		status.Reason = failure.why("pods cannot be created") + "; " + status.Reason
	}
	return status
}

func statefulSet(o node) Status {
	want, updated := replicas(o), o.count("updatedReplicas")
	strategy := o.at("spec", "updateStrategy")
	due := want
	// With one revision, a pod that is not updated is a canary yet to be rolled back.
	current := o.at("status", "currentRevision").text()
	oneRevision := current != "" && current == o.at("status", "updateRevision").text()
	if strategy.at("type").text() != "OnDelete" && !oneRevision {
		due = max(0, want-strategy.at("rollingUpdate", "partition").numberOr(0))
	}
	all := tally{"pods", o.count("replicas"), want}
	ready := tally{"pods ready", o.count("readyReplicas"), want}
	available := ready
	if o.at("spec", "minReadySeconds").numberOr(0) > 0 {
		available = tally{"pods available", o.count("availableReplicas"), want}
	}
	return unlessOnDelete(o, tally{"pods updated", min(updated, due), due}, all, ready, available)
}

func daemonSet(o node) Status {
	want := o.count("desiredNumberScheduled")
	return unlessOnDelete(o,
		tally{"pods updated", o.count("updatedNumberScheduled"), want},
		tally{"pods scheduled", o.count("currentNumberScheduled"), want},
		tally{"pods available", o.count("numberAvailable"), want},
	)
}

// unlessOnDelete calls a workload paused if all that is left is to update pods, and
// its controller waits for someone to delete them.
func unlessOnDelete(o node, updated tally, rest ...tally) Status {
	status := ladder(rest...)
	switch {
	case updated.have == updated.want:
		return status
	case o.at("spec", "updateStrategy", "type").text() != "OnDelete":
		return ladder(updated)
	case status.State == Stable:
		return Status{Paused, "the strategy is OnDelete; pods updated", updated.have, updated.want}
	}
	return status
}

func job(o node) Status {
	status := Status{Progressing, "pods succeeded", o.count("succeeded"), o.at("spec", "completions").numberOr(1)}
	for _, name := range []string{"Failed", "FailureTarget"} {
		if c := o.condition(name); c.holds() {
			return Status{State: Failed, Reason: c.why("the job failed")}
		}
	}
	switch {
	case o.condition("Complete").holds():
		status.State = Stable
	case o.at("spec", "suspend").isTrue():
		status.State = Paused
	}
	return status
}

func cronJob(o node) Status {
	if o.at("spec", "suspend").isTrue() {
		return Status{State: Paused, Reason: "it is suspended"}
	}
	return Status{State: Stable, Reason: "it is scheduled"}
}

func pod(o node) Status {
	if status, stale := behind(o, o.at("status", "observedGeneration")); stale {
		return status
	}
	switch o.at("status", "phase").text() {
	case "Succeeded":
		return Status{State: Stable, Reason: "it has succeeded"}
	case "Failed":
		return Status{State: Failed, Reason: o.at("status").why("it has failed")}
	}
	if cause := stuckContainer(o, true); cause != "" {
		return Status{State: Failed, Reason: cause}
	}
	if o.condition("Ready").holds() {
		return Status{State: Stable, Reason: "it is ready"}
	}
	if scheduled := o.condition("PodScheduled"); scheduled.fails() {
		return Status{State: Progressing, Reason: scheduled.why("it is not scheduled")}
	}
	return Status{State: Progressing, Reason: "it is not ready"}
}

// stuckContainer names a container that the kubelet has backed off from or cannot
// start. A first failed pull, or a Secret that has yet to arrive, is not that.
func stuckContainer(pod node, crashes bool) string {
	for _, field := range []string{"initContainerStatuses", "containerStatuses"} {
		for _, c := range pod.at("status", field).items() {
			waiting := c.at("state", "waiting")
			switch reason := waiting.at("reason").text(); {
			case reason == "ImagePullBackOff", reason == "InvalidImageName", reason == "ErrImageNeverPull",
				reason == "CrashLoopBackOff" && crashes:
				return fmt.Sprintf("container %s (%s): %s", c.at("name").text(), c.at("image").text(), waiting.why(""))
			}
		}
	}
	return ""
}
