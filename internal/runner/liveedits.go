package runner

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A need is why an edit should run with live pods.
type need int

const (
	none need = iota
	changesPods
	// mayBeBlocked is an edit that does not show, or not in full, while the operator dials in vain.
	mayBeBlocked
)

// chooseLiveEdits gives a sample's twin one edit for each of the author's fields that needs live pods.
// One that may be blocked is also undone, which can be chained to it.
func (r *Runner) chooseLiveEdits(ctx context.Context, s *subject, all []plan.Edit) {
	const mostUnblocked = 16
	groups := byField(all, s.Sample, len(r.options.Cases.Focus) > 0)
	env, chosen, needs := r.session(s, screening, "").env(urgently(ctx), nil), make([]plan.Edit, len(groups)), make([]need, len(groups))
	var choosing sync.WaitGroup
	for i, group := range groups {
		choosing.Go(func() {
			const mostTries = 3
			for n := 0; n < min(mostTries, len(group)) && needs[i] == none; n++ {
				chosen[i], needs[i] = group[n], needOf(env, group[n])
			}
		})
	}
	choosing.Wait()

	var edits, undoings []plan.Edit
	var unblocked int
	for i, edit := range chosen {
		if needs[i] == changesPods && unblocked < mostUnblocked {
			edits, unblocked = append(edits, edit), unblocked+1
		}
		if needs[i] != mayBeBlocked {
			continue
		}
		edits = append(edits, edit)
		if back := slices.IndexFunc(all, func(next plan.Edit) bool {
			return reflect.DeepEqual(next.Before, edit.After) && reflect.DeepEqual(next.After, s.Sample)
		}); back >= 0 {
			r.source.announce(s.live, s.live.concrete(scenario.Create(edit.After), ""))
			undoings = append(undoings, all[back])
		}
	}
	// The controls are among these too, so that none brings an image that was made up.
	s.live.Plan, s.live.Controls = &plan.Plan{Fields: s.Plan.Fields, Edits: slices.Concat(edits, undoings)}, edits
}

// byField groups the edits of the sample by the author's fields, or else by leaves. A field below an
// absent parent may have none that starts from the sample, and then its first is made to. The
// fields of a list's items are many, and the edit that adds an item stands for them unless they are in focus.
func byField(all []plan.Edit, sample field.Object, byLeaf bool) (groups [][]plan.Edit) {
	groupOf := func(edit plan.Edit) int {
		return slices.IndexFunc(groups, func(group []plan.Edit) bool {
			return group[0].Root == edit.Root && (!byLeaf || group[0].Field == edit.Field)
		})
	}
	for _, edit := range all {
		switch i := groupOf(edit); {
		case !reflect.DeepEqual(edit.Before, sample):
		case i < 0:
			groups = append(groups, []plan.Edit{edit})
		default:
			groups[i] = append(groups[i], edit)
		}
	}
	for _, edit := range all {
		if groupOf(edit) < 0 && (byLeaf || !strings.Contains(edit.Root, "[]")) && !reflect.DeepEqual(edit.After, sample) {
			edit.Before = sample
			groups = append(groups, []plan.Edit{edit})
		}
	}
	return groups
}

// needOf looks at an edit with simulated pods.
func needOf(env check.Env, edit plan.Edit) need {
	traces := env.Survey(scenario.Create(edit.After), scenario.Edit(edit.Before, edit.After))
	fresh, edited := traces[0], traces[1]
	if len(logs.Dials(env.Baseline.Steps...)) > 0 && len(fresh.Steps) == 1 && len(edited.Steps) == 2 {
		// An operator that is stuck in a dial breaks the trace after its steps, and needs its application all the more.
		fresh, edited = &trace.Trace{Steps: fresh.Steps}, &trace.Trace{Steps: edited.Steps}
	}
	pods, usual := objects.AtEnd(fresh), objects.AtEnd(env.Baseline)
	if !env.CarriedOut(fresh) || !check.IsUsable(edited) || len(pods.UnreadyPods()) > len(usual.UnreadyPods()) || hasMadeUpImage(env, edit, fresh) {
		return none
	}
	states := compare.Edit{Before: compare.StateOf(edited.Until(1)), After: compare.StateOf(edited), Fresh: []compare.State{compare.StateOf(fresh)}}
	unlikeSample := env.Noise.Unlike(states.Fresh[0], env.Children)
	if slices.ContainsFunc(unlikeSample, func(d compare.Difference) bool { return probeTiming.MatchString(d.Path) }) {
		return none
	}
	showsInFull := env.Noise.Affects(states.Before, states.After) && len(env.Noise.Differences(states)) == 0
	if !showsInFull && len(logs.Dials(slices.Concat(edited.Steps, env.Baseline.Steps)...)) > 0 {
		return mayBeBlocked
	}
	if len(pods.Pods()) != len(usual.Pods()) || slices.ContainsFunc(unlikeSample, reachesPods) {
		return changesPods
	}
	return none
}

// probeTiming matches what, with a number that was made up, would only keep a pod waiting for minutes.
var probeTiming = regexp.MustCompile(`(startup|readiness)Probe\.(initialDelaySeconds|periodSeconds|successThreshold)$`)

func reachesPods(d compare.Difference) bool {
	return objects.IsConfig(d.Ref.Kind) && !strings.HasPrefix(d.Area, "metadata") || d.Ref.Kind == "Pod" || strings.HasPrefix(d.Path, compare.PodTemplate)
}

// hasMadeUpImage is true if a new image has a value of the edit in its name. No registry is asked for that.
func hasMadeUpImage(env check.Env, edit plan.Edit, fresh *trace.Trace) bool {
	return slices.ContainsFunc(objects.AtEnd(fresh).Images().Difference(objects.AtEnd(env.Baseline).Images()).UnsortedList(), check.EditCase(edit).Spells)
}
