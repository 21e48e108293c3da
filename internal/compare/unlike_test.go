package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestUnlike(t *testing.T) {
	config := func(data string) State { return made(object("ConfigMap c", "data: {"+data+"}")) }
	annotated := stateAfter(func(w *tracetest.Cluster) {
		w.Put("ConfigMap c", "data: {a: x}")
		w.Write(trace.Server, object("ConfigMap c", "metadata: {annotations: {by: another}}, data: {a: x}"))
	})
	for name, test := range map[string]struct {
		got        State
		references []State
		want       string
	}{
		"alike":                     {config("a: x"), []State{config("a: x")}, ""},
		"a value":                   {config("a: z"), []State{config("a: x")}, "c data.a: x, z"},
		"an extra value":            {config("a: x, b: z"), []State{config("a: x")}, "c data.b: <nil>, z"},
		"absent":                    {made(), []State{config("")}, "c : (exists), <nil>"},
		"left":                      {config(""), []State{made()}, "c : <nil>, (exists)"},
		"references differ":         {config("a: z"), []State{config("a: x"), config("a: w")}, ""},
		"only one reference has it": {made(), []State{config(""), made()}, ""},
		"a Job":                     {made(object("Job j", "")), []State{made()}, ""},
		"another's work":            {annotated, []State{config("a: x")}, ""},
	} {
		var got []string
		for _, d := range (Noise{}).Unlike(test.got, test.references...) {
			got = append(got, fmt.Sprintf("%s %s: %v, %v", d.Ref.Name, d.Path, d.Want, d.Got))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyRandomDataCountsAsGenerated(t *testing.T) {
	state := func(random string) State {
		return made(object("Secret login", "data: {password: ?}", []byte(random)), object("ConfigMap c", "metadata: {labels: {run: ?}}, data: {a: x}", random))
	}
	noise := Noise{}.With(state("one"), state("two"))
	if !noise.HoldsGenerated(Key{Kind: "Secret", Name: "login"}) || noise.HoldsGenerated(Key{Kind: "ConfigMap", Name: "c"}) {
		t.Error("the password is generated, and a label is no data")
	}
}

func TestSiblingsWithGeneratedNamesAreMatchedByContent(t *testing.T) {
	members := func(roles ...string) State {
		var all []field.Object
		for _, role := range roles {
			all = append(all, object("ConfigMap member-"+tracetest.Random(), "metadata: {generateName: member-}, data: {role: ?}", role))
		}
		return made(all...)
	}
	for name, test := range map[string]struct {
		got  State
		want string
	}{
		"made in another order": {members("c", "a", "b"), ""},
		"one is wrong":          {members("x", "c", "a"), "b, x"},
		"one too few":           {members("c", "b"), "(exists), <nil>"},
		"one too many":          {members("b", "b", "c", "a"), "<nil>, (exists)"},
	} {
		var got []string
		for _, d := range (Noise{}).Unlike(test.got, members("a", "b", "c")) {
			got = append(got, fmt.Sprintf("%v, %v", d.Want, d.Got))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARandomNameOutsideTheClusterMayHaveAnyLetters(t *testing.T) {
	for _, prefix := range []string{"clerk-", "clerk_", "keys/"} {
		state := func(random string) State {
			return made(object("Role "+prefix+random, ""), object("Role "+prefix+"admin", ""))
		}
		noise := Noise{}.With(state("J35Tif"), state("rz8WvQ"))
		if noise.Differ(state("deWZT5"), state("8P4JgG")) || !noise.Differ(state("deWZT5"), made(object("Role "+prefix+"admin", ""))) {
			t.Errorf("the names after %s are not counted as one child", prefix)
		}
	}
}
