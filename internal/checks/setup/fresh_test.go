package setup

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
)

func TestACreateServesAsReferenceIfItOnlyFillsInMore(t *testing.T) {
	for name, test := range map[string]struct {
		stored, written, created string
		want                     bool
	}{
		"the same":                    {"{a: 1, b: 2}", "{a: 1}", "{a: 1, b: 2}", true},
		"one more default":            {"{a: 1}", "{a: 1}", "{a: 1, b: 2}", true},
		"another default":             {"{a: 1, b: 3}", "{a: 1}", "{a: 1, b: 2}", false},
		"the edit kept an old value":  {"{a: 1, b: 3}", "{a: 1}", "{a: 1}", false},
		"the edit lost what it wrote": {"{a: 1}", "{a: 1, b: 2}", "{a: 1, b: 2}", false},
	} {
		resource := func(spec string) (object field.Object) {
			if err := yaml.Unmarshal([]byte("spec: "+spec), &object); err != nil {
				t.Fatal(err)
			}
			return object
		}
		if got := passesThrough(resource(test.stored), resource(test.written), resource(test.created)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
