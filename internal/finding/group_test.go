package finding

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
)

// symptom has each letter of keys as one.
func symptom(id string, severity check.Severity, keys string) Symptom {
	name, _, _ := strings.Cut(id, "-")
	return Symptom{ID: id, Check: name, Severity: severity, Keys: strings.Split(keys, "")}
}

func TestExplainers(t *testing.T) {
	const bad, mild = check.Error, check.Warning
	for name, test := range map[string]struct {
		symptoms []Symptom
		want     map[string]string
	}{
		"the first check stands":   {[]Symptom{symptom("drift-1", bad, "a"), symptom("update-1", bad, "a")}, map[string]string{"drift-1": "update-1"}},
		"a part":                   {[]Symptom{symptom("update-1", bad, "ab"), symptom("restart-1", bad, "b")}, map[string]string{"restart-1": "update-1"}},
		"a warning hides no error": {[]Symptom{symptom("update-1", mild, "a"), symptom("drift-1", bad, "a")}, map[string]string{"update-1": "drift-1"}},
		"an overlap":               {[]Symptom{symptom("update-1", bad, "ab"), symptom("drift-1", bad, "bc")}, nil},
		"one check":                {[]Symptom{symptom("drift-1", bad, "a"), symptom("drift-2", bad, "a")}, nil},
		"no keys":                  {[]Symptom{symptom("update-1", bad, "a"), symptom("rbac-1", bad, "")}, nil},
	} {
		if got := Explainers(test.symptoms); !maps.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestExplainersLoseNothingInAnyOrder(t *testing.T) {
	random, explained := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		var symptoms []Symptom
		byID := map[string]Symptom{}
		for i := range random.IntN(8) {
			from := random.IntN(3)
			s := symptom(fmt.Sprint(checks.All()[random.IntN(4)].Name, "-", i), []check.Severity{check.Error, check.Warning}[random.IntN(2)], "abcd"[from:from+random.IntN(3)])
			symptoms, byID[s.ID] = append(symptoms, s), s
		}
		into := Explainers(symptoms)
		explained += len(into)
		for id, leadID := range into {
			s, lead := byID[id], byID[leadID]
			lost := slices.ContainsFunc(s.Keys, func(key string) bool { return !slices.Contains(lead.Keys, key) })
			if lost || into[leadID] != "" || s.Severity == check.Error && lead.Severity != check.Error {
				t.Fatalf("%v goes into %v, among %v", s, lead, symptoms)
			}
		}
		random.Shuffle(len(symptoms), func(i, j int) { symptoms[i], symptoms[j] = symptoms[j], symptoms[i] })
		if again := Explainers(symptoms); !maps.Equal(again, into) {
			t.Fatalf("%v gives %v, and in another order %v", symptoms, again, into)
		}
	}
	if explained == 0 {
		t.Error("nothing was ever explained")
	}
}

// oneCause has two symptoms of one cause, and a third of another check that the first explains.
func oneCause() []Symptom {
	cause := Cause{ID: "update-cause", Message: "It never prunes.", Fix: "Prune."}
	a, b, explained := symptom("update-a", check.Error, "a"), symptom("update-b", check.Error, "b"), symptom("drift-a", check.Error, "a")
	a.Cause, a.Message, a.Fields, a.Setup, a.Timeline = cause, "A stays.", []string{"spec.a", "spec.b", "spec.on"}, []string{"spec.b", "spec.on"}, []TimedStep{{TookMs: 1}}
	b.Cause, b.Message, b.Fields, b.Timeline = cause, "B stays.", []string{"spec.b"}, []TimedStep{{TookMs: 2}}
	return []Symptom{explained, b, a}
}

// idsOf joins the symptoms of a finding by "+", and findings by a space.
func idsOf(findings []Finding) string {
	return strings.Join(each(findings, func(f Finding) string {
		return strings.Join(each(f.Symptoms, func(s Symptom) string { return s.ID }), "+")
	}), " ")
}

func TestOneCauseIsOneFinding(t *testing.T) {
	findings := FindingsOf(append(oneCause(), symptom("value-a", check.Error, "c")))
	if got := idsOf(findings); got != "update-a+update-b+drift-a value-a" {
		t.Fatalf("got %s", got)
	}
	f := findings[0]
	got := fmt.Sprintln(f.ID, f.Message, f.Fix, f.Fields, f.Setup, f.AlsoBreaks, len(f.Timeline), f.Symptoms[0].Message, len(f.Symptoms[0].Timeline))
	if want := "update-a It never prunes. Prune. [spec.a spec.b spec.on] [spec.on] [drift] 1 A stays. 0\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if got := symptomsOf(findings[:1]); !reflect.DeepEqual(got, ranked(oneCause())) {
		t.Errorf("its symptoms come back as %+v", got)
	}
}

func TestALoneSymptomOfACauseKeepsItsOwnMessage(t *testing.T) {
	symptoms := oneCause()
	if f := FindingsOf([]Symptom{symptoms[0], symptoms[2]})[0]; f.Message != "A stays." {
		t.Errorf("got %+v", f)
	}
}
