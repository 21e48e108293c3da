package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var value = &Check{
	Name:    "value",
	Promise: `What the user wrote arrives as written: absent stays absent, and 0, false and "" stay themselves.`,
	Doc: `A marker value shows where each field lands in the children. Where Kubernetes
tells absent from zero, both are tried. Large numbers and lists of two items
must arrive whole. With an optional part left out, the children must be valid.

The bug: an optional number is read into a plain integer. A toleration with no
tolerationSeconds means "for ever", and arrives as 0, "evict at once".

    TolerationSeconds int64 ` + "`json:\"tolerationSeconds,omitempty\"`" + `
    ...
    TolerationSeconds: &zone.TolerationSeconds

The fix: make the field a pointer, pass the pointer on, and give a default only
to nil. The kit's child.Syncer.Sync keeps nil absent and a zero explicit.`,
	Plan:  planValue,
	Judge: judgeValue,
}

// The questions of the check value.
const (
	absent Aspect = "absent"
	zero   Aspect = "zero"
	large  Aspect = "large"
	items  Aspect = "items"
)

// A Probe says which value an experiment is about.
type Probe struct {
	Path field.Path `json:"path"`
	// Marked has a distinctive value at Path. For a list, it has one of the items alone.
	Marked json.RawMessage `json:"marked"`
}

func planValue(lab Lab) (experiments []Experiment, _ string) {
	add := func(name, root string, aspect Aspect, path field.Path, marked, resource field.Object) {
		if resource != nil {
			probe := &Probe{Path: path, Marked: apply(marked).Objects[0]}
			experiments = append(experiments, Experiment{Field: name, Root: root, Aspect: aspect, Probe: probe, Steps: Create(resource)})
		}
	}
	// A number of the author's that is 0 goes wrong more often than anything else, and is the quickest to confirm.
	scalars := slices.SortedStableFunc(slices.Values(lab.Plan.Scalars), func(a, b cases.Scalar) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	isNumber := func(s cases.Scalar) bool {
		marker, _ := field.Get(s.Marked, s.Path)
		_, is := marker.(int64)
		return is
	}
	for _, s := range scalars {
		if isNumber(s) {
			add(s.Field, s.Root, zero, s.Path, s.Marked, s.Zero)
		}
	}
	experiments = append(experiments, planMadeUp(lab)...)
	for _, s := range scalars {
		if !isNumber(s) {
			add(s.Field, s.Root, zero, s.Path, s.Marked, s.Zero)
		}
		add(s.Field, s.Root, absent, s.Path, s.Marked, s.Absent)
		add(s.Field, s.Root, large, s.Path, s.Marked, s.Large)
	}
	tried := map[string]bool{}
	for _, edit := range lab.Plan.Edits {
		for _, resource := range []field.Object{edit.Before, edit.After} {
			path, list := longList(resource, field.Changes(edit.Before, edit.After))
			if list != nil && !tried[path.String()] {
				tried[path.String()] = true
				add(edit.Field, edit.Root, items, path, field.With(resource, path, list[len(list)-1:]), resource)
				add(edit.Field, edit.Root, items, path, field.With(resource, path, list[:1]), resource)
			}
		}
	}
	return experiments, ""
}

// longList returns the outermost list of several items that the changes lead through.
func longList(resource field.Object, changes []field.Path) (field.Path, []any) {
	for _, path := range changes {
		if i := slices.IndexFunc(path, func(s field.Segment) bool { return s.IsIndex }); i > 0 {
			content, _ := field.Get(resource, path[:i])
			if list, _ := content.([]any); len(list) > 1 {
				return path[:i], list
			}
		}
	}
	return nil, nil
}

// A landing is a place in a child that a marker reached.
type landing struct {
	key  compare.Key
	ref  trial.Ref
	path string
	compare.Leaf
}

// name is the last key of the landing's path.
func (l landing) name() string { return l.path[strings.LastIndex(l.path, ".")+1:] }

func judgeValue(lab Lab, e Experiment) Verdict {
	if e.Aspect == madeUp {
		return judgeMadeUp(lab, e)
	}
	if e.Probe == nil {
		return verdictf(Inconclusive, "the experiment has no probe")
	}
	marked := decode(e.Probe.Marked)
	marker, _ := field.Get(marked, e.Probe.Path)
	_, isBool := marker.(bool)
	if isBool && e.Aspect == absent { // false is as good a default as true
		return Verdict{}
	}
	var marking, recording *trial.Recording
	if lab.confirming() { // the long waits overlap
		both := lab.Patient(Create(marked), lab.thorough(e.Steps))
		marking, recording = both[0], both[1]
	} else {
		marking = lab.record(Create(marked))
	}
	if _, bad := unusable(marking); bad {
		return Verdict{}
	}
	landings := lab.landings(e.Probe.Path, marker, compare.StateOf(marking))
	landings = slices.DeleteFunc(landings, func(l landing) bool { return !l.matters(e.Aspect) })
	if len(landings) == 0 && !isBool {
		return Verdict{}
	}

	if recording == nil {
		recording = lab.record(lab.thorough(e.Steps))
	}
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	if message, bad := lab.badValue(recording.Steps...); bad {
		return verdictf(Refused, "the value is not valid in a child: %s", message)
	}
	if objection, found := lab.objectionToCreate(recording); found {
		return verdictf(Refused, "%s", objection)
	}
	written, _ := field.Get(e.last(), e.Probe.Path)
	stored, _ := field.Get(lab.stored(recording), e.Probe.Path)
	wrong := misplaced(e.Aspect, landings, compare.StateOf(recording), written, marker)
	if e.Aspect == absent && lab.defaulted(recording, e.Probe.Path) {
		wrong = nil
	}
	if written == false && stored == true {
		wrong = append([]Evidence{{Ref: lab.Ref, Path: e.Probe.Path.String(), Want: false, Got: true}}, wrong...)
	}
	if len(wrong) == 0 {
		return Verdict{Outcome: Pass}
	}
	return suspect(valueSuspicion(e, wrong, written))
}

// landings finds a marker in the children, wherever the sample has something else.
// A boolean is no marker, and is found by its name.
func (l Lab) landings(path field.Path, marker any, state compare.State) (found []landing) {
	markers := scalarsOf(marker)
	for _, key := range state.Keys() {
		child := state[key]
		var ofSample compare.Leaves
		if twin := l.Children[key]; twin != nil {
			ofSample = twin.Leaves()
		}
		for _, at := range slices.Sorted(maps.Keys(child.Leaves())) {
			here := landing{key, child.Ref, at, child.Leaves()[at]}
			namesake := strings.EqualFold(here.name(), path[len(path)-1].Key)
			isNew := ofSample[at].Value != here.Value && (marker != true || sharesWord(here.name(), path[len(path)-1].Key))
			if slices.Contains(markers, here.Text()) && (namesake || isNew) && !l.Noise.Masks(key, at, here.Leaf) && child.Sent(at) {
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

func (l landing) matters(aspect Aspect) bool {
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
func misplaced(aspect Aspect, landings []landing, state compare.State, written, marker any) (wrong []Evidence) {
	for _, l := range landings {
		child := state[l.key]
		if child == nil { // a zero may well switch a child off
			continue
		}
		got := child.Leaves()[l.path]
		evidence := Evidence{Ref: l.ref, Path: l.path, Want: written, Got: got.Value}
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

// defaulted reports whether the schema filled in what the user left out.
func (l Lab) defaulted(recording *trial.Recording, path field.Path) bool {
	versions := recording.Steps[0].Versions
	i := slices.IndexFunc(versions, func(v trial.Version) bool { return v.Ref.Is(l.Ref) })
	if i < 0 {
		return false
	}
	_, found := field.Get(decode(versions[i].Object), path)
	return found
}

func valueSuspicion(e Experiment, wrong []Evidence, written any) Suspicion {
	s := Suspicion{Cause: e.Field + " " + string(e.Aspect), Severity: Error, Objects: wrong}
	literal, _ := json.Marshal(written)
	switch e.Aspect {
	case absent:
		s.Message = "Left out, the field arrives as an explicit zero, which means something else to Kubernetes."
		s.Fix = "Make the field a pointer, and leave the child's field nil when it is nil. The kit's child.Syncer.Sync keeps it absent."
		s.Signs = filledIn(wrong)
	case zero:
		s.Message = fmt.Sprintf("An explicit %s is taken for absent.", literal)
		s.Fix = "Make the field a pointer, and give the default only to nil. If the value is not allowed, say so in the schema."
	case large:
		s.Message = "A large number that the schema allows arrives altered."
		s.Fix = "Keep it an int64 all the way, or give the field a maximum."
	case items:
		s.Message = "An item that arrives when it is alone is lost from a longer list."
		s.Fix = "Pass on every item, or give the list a maxItems."
	}
	return s
}

// filledIn are the signs of fields that the operator sets although the user left them out.
func filledIn(evidence []Evidence) (signs []string) {
	for _, e := range evidence {
		signs = append(signs, e.Ref.String()+" "+e.Path+" filled in")
	}
	return signs
}
