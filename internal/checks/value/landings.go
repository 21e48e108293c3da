package value

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A landing is a place in a child that a marker reached.
type landing struct {
	key  compare.Key
	ref  scenario.Ref
	path string
	compare.Leaf
}

// name is the last key of the landing's path.
func (l landing) name() string { return l.path[strings.LastIndex(l.path, ".")+1:] }

// landingsIn finds a marker in the children, wherever the sample has something else.
// A boolean is no marker, and is found by its name.
func landingsIn(env check.Env, c check.Case, marker any, marking *trace.Trace) (found []landing) {
	path, state, markers := c.Probe.Path, compare.StateOf(marking), scalarsOf(marker)
	for _, key := range state.Keys() {
		child := state[key]
		var ofSample compare.Leaves
		if twin := env.Children[key]; twin != nil {
			ofSample = twin.Leaves()
		}
		for _, at := range slices.Sorted(maps.Keys(child.Leaves())) {
			here := landing{key, child.Ref, at, child.Leaves()[at]}
			namesake := strings.EqualFold(here.name(), path[len(path)-1].Key)
			isNew := ofSample[at].Value != here.Value && (marker != true || sharesWord(here.name(), path[len(path)-1].Key))
			if slices.Contains(markers, here.Text()) && (namesake || isNew) && !env.Noise.Masks(key, at, here.Leaf) && child.Sent(at) && here.matters(c.Aspect) {
				found = append(found, here)
			}
		}
	}
	return found
}

var word = regexp.MustCompile(`[A-Za-z][a-z]{4,}`)

// sharesWord tells a boolean that is passed on, as automountToken is, from a switch that only sets another.
func sharesWord(a, b string) bool {
	return slices.ContainsFunc(word.FindAllString(a, -1), func(w string) bool {
		return !slices.Contains([]string{"enable", "allow"}, strings.ToLower(w)) && strings.Contains(strings.ToLower(b), strings.ToLower(w))
	})
}

// scalarsOf is a scalar itself, or the strings in a list that are long enough to be told apart.
func scalarsOf(content any) (texts []string) {
	var members []any
	switch content := content.(type) {
	case []any:
		members = content
	case field.Object:
		members = slices.Collect(maps.Values(content))
	default:
		return []string{fmt.Sprint(content)}
	}
	for _, member := range members {
		const distinctive = 6
		texts = append(texts, slices.DeleteFunc(scalarsOf(member), func(text string) bool { return len(text) < distinctive })...)
	}
	return texts
}

// Kubernetes' types say where absent and zero can be told apart. These are the
// places where it gives both one meaning, or allows no zero.
var (
	zeroIsNoChoice = []string{
		"activeDeadlineSeconds", "progressDeadlineSeconds", "expirationSeconds", "timeoutSeconds", "minDomains", "minReplicas",
		"averageUtilization", "partition", "priority", "port", "endPort", "maxSurge",
	}
	falseIsAChoice = []string{"automountServiceAccountToken", "allowPrivilegeEscalation", "enableServiceLinks", "hostUsers", "allocateLoadBalancerNodePorts"}
	emptyIsAChoice = []string{"storageClassName"}
)

func (l landing) matters(aspect check.Aspect) bool {
	if aspect == large || aspect == items {
		return true
	}
	switch l.Value.(type) {
	case bool:
		return l.Optional && slices.Contains(falseIsAChoice, l.name())
	case string:
		return l.Optional && slices.Contains(emptyIsAChoice, l.name())
	}
	return l.Optional && !slices.Contains(zeroIsNoChoice, l.name()) && !strings.Contains(l.path, "Probe.")
}

// misplaced looks at each landing in the children of the resource under test.
func misplaced(aspect check.Aspect, landings []landing, state compare.State, written, marker any) (wrong []check.Evidence) {
	for _, l := range landings {
		child := state[l.key]
		if child == nil { // a zero may well switch a child off
			continue
		}
		got := child.Leaves()[l.path]
		evidence := check.Evidence{Ref: l.ref, Path: l.path, Want: written, Got: got.Value}
		var isWrong bool
		switch aspect {
		case absent:
			isWrong = (got.Value == int64(0) || got.Value == "") && child.Sent(l.path)
		case zero:
			isWrong = got.Value != written && child.Leaves().HasAround(l.path)
		case large: // a limit is the operator's to set; the low 32 bits or a float are an accident
			isWrong = got.Text() == fmt.Sprint(marker) || strings.Contains(got.Text(), "e+")
		case items:
			evidence.Want = l.Value
			isWrong = !state.Mentions(l.Text())
		}
		if isWrong {
			wrong = append(wrong, evidence)
		}
	}
	return wrong
}
