package wiring

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// children are the objects at the end of a trace, whoever made them.
type children struct {
	all objects.List
	// pods has the operator's templates and bare pods.
	pods []podSource
	// complete is false if the operator may be waiting for something, and so have more to make.
	complete bool
	// awaitsOthers is set if more may come from the application, or from a controller that the test cluster has not got.
	awaitsOthers bool
}

// A podSource is a child from which pods come.
type podSource struct {
	ref scenario.Ref
	corev1.PodTemplateSpec
	// claims are the names of its claim templates.
	claims []string
	// running are those of its pods that exist.
	running []corev1.Pod
}

func readChildren(env check.Env, t *trace.Trace) children {
	_, fails := logs.LastingError(t.Steps, &trace.Trace{})
	c := children{all: objects.AtEnd(t)}
	c.awaitsOthers = len(logs.Dials(slices.Concat(t.Steps, env.Baseline.Steps)...)) > 0 || slices.ContainsFunc(c.all, func(o *objects.Object) bool {
		group := o.Ref.GroupKind().Group
		return o.Creator == trace.Operator && group != env.Ref.GroupKind().Group && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	})
	c.complete = !fails && !c.awaitsOthers && !status.IsUnfinished(t.Stored(env.Ref))
	for _, o := range c.all {
		if source, found := podSourceOf(o); found && o.Creator == trace.Operator {
			for _, pod := range c.all.Pods() {
				if c.all.Root(pod) == o {
					source.running = append(source.running, pod.Pod())
				}
			}
			c.pods = append(c.pods, source)
		}
	}
	return c
}

func podSourceOf(o *objects.Object) (podSource, bool) {
	type templated struct{ Template corev1.PodTemplateSpec }
	source := podSource{ref: o.Ref}
	switch kind := o.Ref.Kind; {
	case kind == "Pod":
		source.PodTemplateSpec = decode[corev1.PodTemplateSpec](o)
	case kind == "CronJob":
		source.PodTemplateSpec = decode[struct {
			Spec struct{ JobTemplate struct{ Spec templated } }
		}](o).Spec.JobTemplate.Spec.Template
	case kind == "Job" || objects.IsWorkload(kind):
		spec := decode[struct {
			Spec struct {
				templated
				VolumeClaimTemplates []corev1.PersistentVolumeClaim
			}
		}](o).Spec
		source.PodTemplateSpec = spec.Template
		for _, claim := range spec.VolumeClaimTemplates {
			source.claims = append(source.claims, claim.Name)
		}
	}
	return source, len(source.Spec.Containers) > 0
}

func decode[T any](o *objects.Object) (typed T) {
	_ = json.Unmarshal(o.Object, &typed) // the API server has checked it
	return typed
}

// made are the operator's children of a kind.
func (c children) made(kind string) objects.List {
	return c.all.Where(func(o *objects.Object) bool { return o.Ref.Kind == kind && o.Creator == trace.Operator })
}

// find returns nil if there is no such object.
func (c children) find(kind, namespace, name string) *objects.Object {
	if i := slices.IndexFunc(c.all, func(o *objects.Object) bool {
		return o.Ref.Kind == kind && o.Ref.Namespace == namespace && o.Ref.Name == name
	}); i >= 0 {
		return c.all[i]
	}
	return nil
}

func (c children) has(kind, namespace, name string) bool { return c.find(kind, namespace, name) != nil }

func (c children) hasAny(refs ...scenario.Ref) bool {
	return slices.ContainsFunc(refs, func(ref scenario.Ref) bool { return c.has(ref.Kind, ref.Namespace, ref.Name) })
}

// matches returns the source if a selector matches its template, or else those of its pods that it does.
func (s podSource) matches(selector labels.Selector) (refs []scenario.Ref) {
	if selector.Matches(labels.Set(s.Labels)) {
		return []scenario.Ref{s.ref}
	}
	for _, pod := range s.running {
		if selector.Matches(labels.Set(pod.Labels)) {
			refs = append(refs, scenario.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
		}
	}
	return refs
}

// selected are the sources whose template, or one of whose pods, a selector matches.
func (c children) selected(namespace string, selector labels.Selector) []podSource {
	return slices.DeleteFunc(slices.Clone(c.pods), func(source podSource) bool {
		return source.ref.Namespace != namespace || len(source.matches(selector)) == 0
	})
}

// knowsLabels reports whether each key is on some pod. One that is not may be a role, which the application would set.
func (c children) knowsLabels(selector map[string]string) bool {
	for key := range selector {
		if !slices.ContainsFunc(c.pods, func(source podSource) bool { return labels.Set(source.Labels).Has(key) }) {
			return false
		}
	}
	return true
}

func (s podSource) containers() []corev1.Container {
	return slices.Concat(s.Spec.InitContainers, s.Spec.Containers)
}
