package child

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var podSpecPaths = map[schema.GroupKind][]string{
	{Kind: "PodTemplate"}:                {"template", "spec"},
	{Kind: "ReplicationController"}:      {"spec", "template", "spec"},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template", "spec"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template", "spec"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template", "spec"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template", "spec"},
}

// obstacles returns the fields of have that cannot stand beside what is wanted.
// The API server's defaults or an edit by hand put them there, so an apply would
// keep them, and then be rejected or undone.
func obstacles(w *wish, have map[string]any, owned *fieldpath.Set) *fieldpath.Set {
	root := spot{found: &fieldpath.Set{}, want: w.body.Object, have: have}
	spec := root.field("spec")
	if w.kind.GroupKind() == serviceKind {
		spec.field("ports").renumbered("port")
		if spec.field("type").switchedFrom("LoadBalancer", owned) {
			spec.field("loadBalancerSourceRanges").mustGo()
		}
	}
	if w.kind.Group == "apps" {
		for _, strategy := range []spot{spec.field("strategy"), spec.field("updateStrategy")} {
			if t := strategy.field("type"); t.want != nil && t.switchedFrom("RollingUpdate", owned) {
				strategy.field("rollingUpdate").mustGo()
			}
		}
	}
	if path, ok := podSpecPaths[w.kind.GroupKind()]; ok {
		root.field(path...).podSpec(owned)
	}
	return root.found
}

// A spot is one place in both the wanted object and the live one.
type spot struct {
	found      *fieldpath.Set
	path       fieldpath.Path
	want, have any
}

func (s spot) podSpec(owned *fieldpath.Set) {
	// The API server copies serviceAccountName to its old alias, and back when it is empty.
	if name := s.field("serviceAccountName"); name.want == "" || name.want == nil && owned.Has(name.path) {
		s.field("serviceAccount").mustGo()
	}
	for _, volume := range s.field("volumes").named() {
		for source := range object(volume.have) {
			if len(object(volume.want)) > 1 {
				volume.field(source).mustGo()
			}
		}
	}
	for _, container := range slices.Concat(s.field("initContainers").named(), s.field("containers").named()) {
		container.field("ports").renumbered("containerPort")
		for _, variable := range container.field("env").named() {
			variable.oneOf("value", "valueFrom")
			variable.field("valueFrom").oneOf("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")
		}
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			container.field(probe).oneOf("exec", "httpGet", "tcpSocket", "grpc")
		}
	}
}

func (s spot) field(names ...string) spot {
	for _, name := range names {
		s = s.enter(fieldpath.PathElement{FieldName: &name}, object(s.want)[name], object(s.have)[name])
	}
	return s
}

func (s spot) enter(element fieldpath.PathElement, want, have any) spot {
	return spot{s.found, append(slices.Clip(s.path), element), want, have}
}

// named returns the items that both sides have, of a list whose key is the name.
func (s spot) named() []spot {
	var items []spot
	for _, have := range list(s.have) {
		if want := namesake(s.want, have); want != nil {
			items = append(items, s.enter(fieldpath.KeyElementByFields("name", lookup(have, "name")), want, have))
		}
	}
	return items
}

func namesake(items, item any) any {
	for _, other := range list(items) {
		if lookup(other, "name") == lookup(item, "name") {
			return other
		}
	}
	return nil
}

// renumbered finds the ports that have a wanted port's name under another key. Ports
// are merged by number and protocol, but it is their names that must be unique.
func (s spot) renumbered(number string) {
	for _, have := range list(s.have) {
		key := fieldpath.KeyElementByFields(number, lookup(have, number), "protocol", protocolOf(have))
		mayRepeat := number == "containerPort" && lookup(have, "name") == nil
		if !mayRepeat && namesake(s.want, have) != nil && !slices.ContainsFunc(list(s.want), func(want any) bool { return selects(key, want) }) {
			s.enter(key, nil, have).mustGo()
		}
	}
}

func (s spot) oneOf(fields ...string) {
	if slices.ContainsFunc(fields, func(name string) bool { return s.field(name).want != nil }) {
		for _, name := range fields {
			s.field(name).mustGo()
		}
	}
}

func (s spot) switchedFrom(value string, owned *fieldpath.Set) bool {
	return s.have == value && s.want != value && (s.want != nil || owned.Has(s.path))
}

// mustGo records the spot as an obstacle, if it is there and is not wanted.
func (s spot) mustGo() {
	if s.have != nil && s.want == nil {
		s.found.Insert(s.path)
	}
}
