package plan

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/jsontag"
)

// A mistake spoils a good value as a user might. It returns "" for one that it does not apply to.
type mistake func(s *schemaNode, good string) string

var commonMistakes = []mistake{
	func(s *schemaNode, good string) string { // an image with no tag
		if !strings.HasSuffix(strings.TrimSuffix(words(s.key), " name"), "image") {
			return ""
		}
		return rewritten(tagged, "$1", good)
	},
	func(s *schemaNode, good string) string { // an address with no port, or no scheme
		if strings.Contains(words(s.key), "image") {
			return ""
		}
		return cmp.Or(rewritten(withPort, "$1", good), rewritten(withScheme, "$1", good))
	},
	func(s *schemaNode, good string) string { // an enum of Kubernetes' that the schema does not list
		t := jsontag.Indirect(s.kubeType)
		if isEnum := t != nil && t.Kind() == reflect.String && t.PkgPath() != ""; !isEnum && !hintFor(s).closed {
			return ""
		}
		return strings.ToLower(good)
	},
	func(_ *schemaNode, good string) string { return rewritten(inBytes, "${1}B", good) }, // a unit that Kubernetes does not have
	func(_ *schemaNode, good string) string { return rewritten(withUnit, "$1", good) },   // a duration with none
}

var (
	tagged     = regexp.MustCompile(`^(.+):[\w.\-]+$`)
	withPort   = regexp.MustCompile(`^(\S*[a-z.]\S*):\d{2,5}$`)
	withScheme = regexp.MustCompile(`^https?://(\S+)$`)
	inBytes    = regexp.MustCompile(`^(\d+[MG])i$`)
	withUnit   = regexp.MustCompile(`^(\d+)[sh]$`)
)

func rewritten(pattern *regexp.Regexp, replacement, text string) string {
	if pattern.MatchString(text) {
		return pattern.ReplaceAllString(text, replacement)
	}
	return ""
}

// mistakes returns a few of each sort that the schema lets through, in the shallowest fields.
func (g *generator) mistakes(fieldPlans []fieldPlan) (edits []Edit) {
	const ofEachSort = 3
	for _, spoil := range commonMistakes {
		found := 0
		for _, t := range shallowFirst(fieldPlans) {
			if made := g.spoiled(t, spoil); len(made) > 0 {
				if edits, found = append(edits, made...), found+1; found == ofEachSort {
					break
				}
			}
		}
	}
	return edits
}

func (g *generator) spoiled(t fieldPlan, spoil mistake) []Edit {
	s, good := t.setup.node, t.setup.current()
	if good == nil && len(t.values) > 0 {
		good = t.values[0]
	}
	for within, leaf := range field.Leaves(good) {
		path := slices.Concat(s.path, within)
		text, isText := leaf.(string)
		node := s.nodeAt(path)
		if !isText || node == nil {
			continue
		}
		if bad := spoil(node, text); bad != "" && bad != text {
			return g.edits(t.setup, []move{change(good, s.in(field.With(t.setup.with(good), path, bad)))})
		}
	}
	return nil
}

func shallowFirst(fieldPlans []fieldPlan) []fieldPlan {
	return slices.SortedStableFunc(slices.Values(fieldPlans), func(a, b fieldPlan) int { return len(a.setup.node.path) - len(b.setup.node.path) })
}
