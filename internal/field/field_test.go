package field

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
)

func decode(t *testing.T, text string) Object {
	t.Helper()
	var obj Object
	if err := json.Unmarshal([]byte(text), &obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestString(t *testing.T) {
	for want, path := range map[string]Path{
		``:                         nil,
		`spec.zones[0].name`:       Keys("spec", "zones").Index(0).Key("name"),
		`metadata.labels["a.b/c"]`: Keys("metadata", "labels", "a.b/c"),
		`data[""]`:                 Keys("data", ""),
	} {
		if got := path.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWithAndWithout(t *testing.T) {
	const original = `{"a": {"list": [1, 2]}}`
	obj, list := decode(t, original), Keys("a", "list")
	for _, test := range []struct {
		name string
		got  Object
		want string
	}{
		{"replace an item", With(obj, list.Index(0), "x"), `{"a": {"list": ["x", 2]}}`},
		{"append past the end", With(obj, list.Index(7), "x"), `{"a": {"list": [1, 2, "x"]}}`},
		{"make parents", With(nil, Keys("b").Index(0).Key("c"), true), `{"b": [{"c": true}]}`},
		{"drop an item", Without(obj, list.Index(0)), `{"a": {"list": [2]}}`},
		{"keep an emptied parent", Without(obj, list), `{"a": {}}`},
		{"drop what is absent", Without(obj, list.Key("x").Index(3)), original},
		{"leave the original", obj, original},
	} {
		if !reflect.DeepEqual(test.got, decode(t, test.want)) {
			t.Errorf("%s: got %v, want %s", test.name, test.got, test.want)
		}
	}
}

func TestChanges(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{`{"a": [{}]}`, `{"a": [{}]}`, `[]`},
		{`{"b": 1, "a": 1}`, `{"b": 2, "a": 2}`, `[a b]`},
		{`{}`, `{"a": {"b": [1, {"c": 2}]}}`, `[a.b[0] a.b[1].c]`},
		{`{"a": {}}`, `{}`, `[a]`},
		{`{"a": {}}`, `{"a": {"b": 1}}`, `[a.b]`},
		{`{"a": null}`, `{}`, `[a]`},
		{`{"a": {"b": 1}}`, `{"a": [1]}`, `[a]`},
	} {
		if got := fmt.Sprint(Changes(decode(t, test.from), decode(t, test.to))); got != test.want {
			t.Errorf("%s to %s: got %s, want %s", test.from, test.to, got, test.want)
		}
	}
}

func objects(depth int) *rapid.Generator[Object] {
	values := rapid.Int64Range(0, 2).AsAny()
	if depth > 0 {
		values = rapid.OneOf(values, objects(depth-1).AsAny(), rapid.SliceOfN(objects(depth-1).AsAny(), 0, 3).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), values, 0, 3)
}

func TestChangesAreWhereObjectsDiffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := objects(2).Draw(t, "from"), objects(2).Draw(t, "to")
		changes := Changes(from, to)
		if (len(changes) == 0) != reflect.DeepEqual(from, to) || !slices.EqualFunc(changes, Changes(to, from), slices.Equal) {
			t.Fatalf("got %v", changes)
		}
		for _, path := range changes {
			before, _ := Get(from, path)
			if after, _ := Get(to, path); reflect.DeepEqual(before, after) {
				t.Fatalf("%s is %v on both sides", path, before)
			}
		}
	})
}

func TestChangesThatAreCarriedOntoTheirOwnStartLeadToTheirEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := objects(2).Draw(t, "from"), objects(2).Draw(t, "to")
		if got := Carry(from, to, from); !reflect.DeepEqual(got, to) {
			t.Fatalf("got %v", got)
		}
		if got := Carry(from, from, to); !reflect.DeepEqual(got, to) {
			t.Fatalf("no change gives %v", got)
		}
	})
}
