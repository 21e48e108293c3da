package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// These words only say where to look. What a report means, the check ready finds out with control runs.
var (
	readyWord  = regexp.MustCompile(`(?i)ready|available|healthy|running|deployed|rolled ?out|stable|green`)
	notYetWord = regexp.MustCompile(`(?i)pending|creating|initiali[sz]|progress|provisioning|starting|waiting|not ?(ready|available)|un(ready|available|healthy|stable)|warming`)
	// Kubernetes' own workloads are Available all through a rollout.
	servingWord  = regexp.MustCompile(`(?i)available|healthy|green`)
	plainlyReady = regexp.MustCompile(`(?i)^(ready|available|healthy)$`)
	readyCount   = regexp.MustCompile(`(?i)^(ready|available)(replicas|pods|nodes|instances|members)?$`)
)

// A Readiness is one report in a status that the resource is ready.
type Readiness struct {
	Path, Value string
	// Plain is set if it is about the whole resource and can mean nothing else. Count is set if it is a number of pods.
	Plain, Count bool
	// Generation is the one that it says it is about, or 0.
	Generation int64

	word   string
	nested bool
}

// ReadinessOf returns the reports of a resource, wherever its status keeps them.
func ReadinessOf(resource field.Object) (reports []Readiness) {
	top, _ := resource["status"].(field.Object)
	observed := observedGeneration(top)
	positive := func(text string) bool { return readyWord.MatchString(text) && !notYetWord.MatchString(text) }
	for _, c := range Conditions(resource) {
		if c.Status == "True" && positive(c.Type) {
			reports = append(reports, Readiness{
				Path: c.Path, Value: c.Status, Plain: !c.Nested && plainlyReady.MatchString(c.Type), Generation: cmp.Or(c.Generation, observed), word: c.Type, nested: c.Nested,
			})
		}
	}
	visit(resource, func(path string, object field.Object) {
		for name, content := range object {
			report := Readiness{Path: path + "." + name, Value: fmt.Sprint(content), Generation: observed, word: name, nested: path != "status"}
			var isReady bool
			switch content := content.(type) {
			case bool:
				isReady = content && positive(name)
			case string:
				report.word, isReady = content, isPhase(name) && positive(content)
			case int64:
				report.Count, isReady = true, content > 0 && readyCount.MatchString(name)
			}
			if report.Plain = !report.nested && (report.Count || plainlyReady.MatchString(report.word)); isReady {
				reports = append(reports, report)
			}
		}
	})
	// What an item of a list says is about one member.
	reports = slices.DeleteFunc(reports, func(r Readiness) bool { return strings.Contains(r.Path, "[]") })
	slices.SortFunc(reports, func(a, b Readiness) int { return strings.Compare(a.Path, b.Path) })
	return reports
}

// Reports are those of [ReadinessOf] that say the same of any size of the resource, each as one text.
func Reports(resource field.Object) (texts []string) {
	generation, _ := field.Get(resource, field.Keys("metadata", "generation"))
	for _, r := range ReadinessOf(resource) {
		if !r.Count && !r.nested && (r.Generation == 0 || r.Generation == generation) {
			texts = append(texts, r.Path+": "+r.Value)
		}
	}
	return texts
}

// Lacking returns those of the wanted [Reports] that a resource does not make.
func Lacking(resource field.Object, wanted []string) []string {
	made := Reports(resource)
	return slices.DeleteFunc(slices.Clone(wanted), func(text string) bool { return slices.Contains(made, text) })
}

// IsAmong reports whether other reports say the same in the same place.
func (r Readiness) IsAmong(others []Readiness) bool {
	return slices.ContainsFunc(others, func(other Readiness) bool { return other.Path == r.Path && (r.Count || other.Value == r.Value) })
}

// MayMeanServing reports whether it may be about a part of the resource, or uses a word that Kubernetes' own workloads keep during a rollout.
func (r Readiness) MayMeanServing() bool { return r.nested || servingWord.MatchString(r.Path+r.word) }

// IsUnfinished reports whether a resource's own status says that more is to come.
func IsUnfinished(resource field.Object) bool {
	top, _ := resource["status"].(field.Object)
	for name, content := range top {
		if text, isText := content.(string); isText && isPhase(name) && notYetWord.MatchString(text) {
			return true
		}
	}
	return slices.ContainsFunc(Conditions(resource), func(c Condition) bool { return !c.Nested && plainlyReady.MatchString(c.Type) && c.Status != "True" })
}
