package jsontag

import (
	"reflect"
	"slices"
	"testing"
)

type Inlined struct {
	Size *int `json:"size,omitempty"`
}

type Nested struct {
	Name string `json:"name"`
}

type outer struct {
	Kind     string `json:"kind"`
	*Inlined `json:",inline"`
	Nested   `json:"metadata"`
	Skipped  string `json:"-"`
	Untagged string
}

func TestFieldsComeInOrderWithInlinedOnes(t *testing.T) {
	var names []string
	for name := range Fields(reflect.TypeFor[*outer]()) {
		names = append(names, name)
	}
	if want := []string{"kind", "size", "metadata"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestFieldType(t *testing.T) {
	for name, test := range map[string]struct {
		in   reflect.Type
		key  string
		want reflect.Type
	}{
		"inlined":               {reflect.TypeFor[outer](), "size", reflect.TypeFor[*int]()},
		"inside a named struct": {reflect.TypeFor[outer](), "name", nil},
		"in another case":       {reflect.TypeFor[outer](), "Kind", nil},
		"no struct":             {reflect.TypeFor[string](), "kind", nil},
		"no type":               {nil, "kind", nil},
	} {
		if got := FieldType(test.in, test.key); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
