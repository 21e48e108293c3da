package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A pod that never restarts and has no Job may be a task that the operator waits for, or a server that it would replace
// if it ended. Nothing in its spec tells which. So it runs on, unless a control run in which it ends gets the operator further.

// barePods is what is known of them, by their [protocol.BarePod] names.
type barePods struct{ tasks, servers []string }

// samplePods are those of the sample's own create, which need only one control for all scenarios.
type samplePods struct {
	learn sync.Once
	known atomic.Pointer[barePods]
}

func (p *samplePods) get() barePods { return ptr.Deref(p.known.Load(), barePods{}) }

// runWithTasks runs an order, with those of its bare pods ending that are tasks.
func (s *store) runWithTasks(ctx context.Context, o order) *trace.Trace {
	of := o.of
	known := of.barePods.get()
	t := s.runEnding(ctx, o, known.tasks)
	if len(known.undecidedIn(t)) == 0 {
		return t
	}
	of.barePods.learn.Do(func() {
		create := of.order(scenario.Create(of.Sample), protocol.Pace{Quiet: max(firstQuiet, s.runner.options.Quiet)})
		learned, _ := s.decide(ctx, create, barePods{}, s.runEnding(ctx, create, nil))
		of.barePods.known.Store(&learned)
	})
	if learned := of.barePods.get(); len(learned.tasks) > len(known.tasks) {
		t = s.runEnding(ctx, o, learned.tasks)
	}
	_, t = s.decide(ctx, o, of.barePods.get(), t)
	return t
}

func (s *store) runEnding(ctx context.Context, o order, tasks []string) *trace.Trace {
	o.Tasks = tasks
	return s.runOnce(ctx, o)
}

// decide runs a control for each undecided pod of a trace, and returns the trace that got furthest.
func (s *store) decide(ctx context.Context, o order, known barePods, t *trace.Trace) (barePods, *trace.Trace) {
	const mostControls = 6 // containers may be named at random
	for range mostControls {
		undecided := known.undecidedIn(t)
		if len(undecided) == 0 {
			break
		}
		ending := slices.Concat(known.tasks, undecided[:1])
		switch control := s.runEnding(ctx, o, ending); {
		case control.Lost:
			return known, control
		case o.of.getsFurther(control, t):
			known.tasks, t = ending, control
		default:
			known.servers = slices.Concat(known.servers, undecided[:1])
		}
	}
	return known, t
}

func (p barePods) undecidedIn(t *trace.Trace) []string {
	names := sets.New[string]()
	for _, v := range created(t, "Pod") {
		if name, isBare := protocol.BarePod(ptr.To((&objects.Object{Version: v}).Pod())); isBare {
			names.Insert(name)
		}
	}
	return sets.List(names.Delete(p.tasks...).Delete(p.servers...))
}

func (s *subject) getsFurther(ended, running *trace.Trace) bool {
	if !check.IsUsable(ended) || podsReplaced(ended) > podsReplaced(running) {
		return false
	}
	return !check.IsUsable(running) || sortsOfChild(ended) > sortsOfChild(running) || s.isUnfinished(running) && !s.isUnfinished(ended) ||
		running.Stored(s.Ref) != nil && ended.Stored(s.Ref) == nil || !s.updatedIn(running).IsSuperset(s.updatedIn(ended))
}

// updatedIn has the children, pods aside, whose content the operator changed.
func (s *subject) updatedIn(t *trace.Trace) sets.Set[scenario.Ref] {
	children := sets.New[scenario.Ref]()
	for _, u := range objects.Updates(t, 0) {
		if u.OfContent && u.Kind != "Pod" && !u.Is(s.Ref) {
			children.Insert(u.Ref)
		}
	}
	return children
}

// podsReplaced counts how often the operator created a pod under a name that it had used before.
func podsReplaced(t *trace.Trace) int {
	pods, names := created(t, "Pod"), sets.New[scenario.Ref]()
	for _, v := range pods {
		names.Insert(v.Ref)
	}
	return len(pods) - names.Len()
}

// sortsOfChild counts those that the operator ever made, with all that share a generated name as one.
func sortsOfChild(t *trace.Trace) int {
	sorts := sets.New[compare.Key]()
	for _, v := range created(t, "") {
		key := compare.KeyOf(v.Ref)
		key.Name = cmp.Or(objects.Metadata(v.Object).GenerateName, key.Name)
		sorts.Insert(key)
	}
	return sorts.Len()
}

// created returns the first version of each child of a kind, or of any kind.
func created(t *trace.Trace, kind string) (versions []trace.Version) {
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			if v.Created && v.Writer == trace.Operator && !trace.IsChatter(v.Ref.Kind) && (kind == "" || v.Ref.Kind == kind) {
				versions = append(versions, v)
			}
		}
	}
	return versions
}
