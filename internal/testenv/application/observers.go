package application

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// Observe adds to a step that has ended what each observer prints, and the entries that have changed.
// A pod in which one fails is left out, since an edit may have locked it out.
func (a *Application) Observe(ctx context.Context, step *trace.Step) {
	for _, o := range a.Observers {
		output, failure := a.ask(ctx, o)
		if output == nil {
			step.Unobserved = append(step.Unobserved, fmt.Sprintf("the observer %s %s", o.Name, failure))
			continue
		}
		if step.Observed == nil {
			step.Observed = map[string]json.RawMessage{}
		}
		step.Observed[o.Name], step.Versions = output, append(step.Versions, a.trackers[o.Name].Next(output, step.Busy)...)
	}
}

func (a *Application) ask(ctx context.Context, o protocol.Observer) (_ json.RawMessage, failure string) {
	var outputs []json.RawMessage
	failure = fmt.Sprintf("has no ready pod that matches %q", o.Pods)
	for _, pod := range a.readyPods(o.InPods) {
		if got := a.run(ctx, pod, o.InPods, o.Command, nil); got.code == 0 && json.Valid([]byte(got.output)) {
			outputs = append(outputs, json.RawMessage(got.output))
		} else {
			failure = fmt.Sprintf("must print one JSON value and succeed, and in the pod %s it gives: %s", pod.Name, got)
		}
	}
	if len(outputs) == 0 {
		return nil, failure
	}
	return merged(outputs), ""
}

// merged is what all pods print. Where they differ, it has a list of the different values, so that no pod's name is compared.
func merged(outputs []json.RawMessage) json.RawMessage {
	members, areObjects := map[string][]json.RawMessage{}, true
	var distinct []json.RawMessage
	for _, output := range outputs {
		var object map[string]json.RawMessage
		areObjects = areObjects && json.Unmarshal(output, &object) == nil && object != nil
		for key, value := range object {
			members[key] = append(members[key], value)
		}
		distinct = append(distinct, encode(output))
	}
	slices.SortFunc(distinct, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	if distinct = slices.CompactFunc(distinct, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }); len(distinct) == 1 {
		return distinct[0]
	}
	if !areObjects {
		return encode(distinct)
	}
	object := map[string]json.RawMessage{}
	for key, values := range members {
		object[key] = merged(values)
	}
	return encode(object)
}

func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value) // it is made of valid JSON
	return encoded
}
