package plan

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// A PodSetting is a field that is plainly meant for pods: it has the name and the type that it has in one.
type PodSetting struct {
	Field, Root string
	Path        field.Path
	// Resource has a value there.
	Resource field.Object
	// Siblings are other such fields of the same object, and Switches the fields that may govern this one.
	Siblings, Switches []Setting
}

// A Setting is a value with its place.
type Setting struct {
	Path  field.Path
	Value any
}

// On returns a copy of the resource with the setting.
func (s Setting) On(resource field.Object) field.Object { return field.With(resource, s.Path, s.Value) }

var (
	embeddedInPods = regexp.MustCompile(`^(tolerations|affinity|topologySpreadConstraints|resources|env|envFrom|imagePullSecrets|hostAliases|dnsConfig|initContainers|lifecycle|(pod|container)SecurityContext|securityContext)$`)
	mapOfPods      = regexp.MustCompile(`^(podLabels|podAnnotations|nodeSelector)$`)
	saysLimited    = regexp.MustCompile(`(?i)deprecated|ignored|no effect|reserved|\bonly (if|when|for|used|applie)|\bnot (yet |currently )?(used|supported|implemented)`)
)

func (s *schemaNode) isPodSetting() bool {
	return !s.inEmbeddedType() && (embeddedInPods.MatchString(s.key) && s.kubeType != nil || mapOfPods.MatchString(s.key) && s.keys != nil)
}

// podSettings leaves out a field that the sample sets anywhere, since one place may override another.
func (g *generator) podSettings(fieldPlans []fieldPlan) (settings []PodSetting) {
	const most, mostSiblings = 60, 3
	var sampled []string
	for path := range field.Leaves(g.sample) {
		for _, segment := range path {
			sampled = append(sampled, segment.Key)
		}
	}
	for _, t := range shallowFirst(fieldPlans) {
		s := t.setup.node
		if !s.isPodSetting() || len(t.values) == 0 || slices.Contains(sampled, s.key) || saysLimited.MatchString(s.description()) || len(settings) == most {
			continue
		}
		setting := PodSetting{Field: s.name, Root: s.rootName(), Path: s.path, Resource: t.setup.with(t.values[0]), Switches: g.switchesAround(s)}
		for _, sibling := range s.siblings() {
			if sibling.isPodSetting() && len(g.values(sibling)) > 0 && len(setting.Siblings) < mostSiblings {
				setting.Siblings = append(setting.Siblings, Setting{sibling.path, g.values(sibling)[0]})
			}
		}
		if len(setting.Siblings) > 0 {
			settings = append(settings, setting)
		}
	}
	return settings
}

// switchesAround are other values of the booleans and enums beside s and its parents, the nearest first. Then come the integers there,
// and the strings beside s: a setting may be only for several replicas, or go to a ServiceAccount that has a name.
func (g *generator) switchesAround(s *schemaNode) []Setting {
	const mostChoices, mostOthers = 16, 12
	var choices, others []Setting
	for _, at := range slices.Backward(s.ancestry()) {
		for _, sibling := range at.siblings() {
			if !sibling.isScalar() {
				continue
			}
			values := except(except(g.values(sibling), sibling.in(g.sample)), sibling.schema.Default.Object)
			switch kind := sibling.schema.Type; {
			case kind == "boolean" || sibling.isChoice():
				for _, value := range values {
					choices = append(choices, Setting{sibling.path, value})
				}
			case len(values) > 0 && (kind == "integer" || kind == "string" && at == s):
				others = append(others, Setting{sibling.path, values[0]})
			}
		}
	}
	return slices.Concat(choices[:min(mostChoices, len(choices))], others[:min(mostOthers, len(others))])
}
