package scenariofile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func load(t *testing.T, path string) (*project.Project, error) {
	p := checktest.Setup{Spec: "tier: silver, size: 1"}.Project(t)
	p.Config.Scenarios = []string{path}
	return p, Load(p)
}

func TestAVersion1ScenarioOpensWhole(t *testing.T) {
	p, err := load(t, "testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	s := p.Samples[0].Scenarios[0]
	steps := s.Case.Steps
	if s.Case.Scenario != "gold.yaml" || len(s.Faults) != 2 || len(steps) != 5 || len(steps[1].Expect) != 2 {
		t.Fatalf("got %+v", s)
	}
	for i, spec := range []string{"tier: silver, size: 1", "tier: gold, size: 1", "tier: gold"} {
		if got, want := string(steps[i].Objects[0]), string(field.Encode(tracetest.Store(spec))); got != want {
			t.Errorf("step %d applies %s, want %s", i+1, got, want)
		}
	}
	if steps[3].Verb != scenario.Tamper || len(steps[3].Others) != 1 || *steps[4].Target != tracetest.Shop {
		t.Errorf("the last steps are %+v", steps[3:])
	}
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	const create = "version: 1\nsteps:\n- verb: apply\n"
	for _, test := range []struct{ content, place, fix string }{
		{"steps: [{verb: apply}]\n", "mine.yaml", `add the line "version: 1"`},
		{"version: 2\nnovelty: true\n", "mine.yaml", "install a newer one"},
		{"version: 1\n", "mine.yaml", "it has no steps"},
		{create, "mine.yaml", "it tests nothing"},
		{create + "  expects: []\n", "mine.yaml: line 4", `did you mean "expect"?`},
		{create + "faults: [drift]\n", "mine.yaml: line 4", "choose from restart, stale"},
		{create + "- verb: edit\n", "mine.yaml: line 4: step 2", "choose from [apply"},
		{create + "- {verb: delete, patch: {}}\n", "line 4: step 2", "only the verb apply"},
		{create + "- {verb: apply, patch: {metadata: {name: other}}}\n", "line 4: step 2", "keep the name"},
		{create + "- {verb: apply, objects: [{kind: Secret}]}\n", "line 4: step 2", "apiVersion, kind and name"},
		{create + "  expect: [{rule: self.spec ==}]\n", "line 3: step 1", "does not compile"},
		{create + "  expect: [{object: {data: {}}}]\n", "line 3: step 1", "needs its kind"},
		{create + "  expect: [{}]\n", "line 3: step 1", "either an object or a rule"},
		{create + "sample: {kind: Shed}\n", "mine.yaml", "sample: {kind: Store, name: shop}"},
		{"version: 1\nsteps: [{verb: delete}]\n", "line 2: step 1", "the first step must apply"},
	} {
		path := filepath.Join(t.TempDir(), "mine.yaml")
		if err := os.WriteFile(path, []byte(test.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := load(t, path); err == nil || !strings.Contains(err.Error(), test.place) || !strings.Contains(err.Error(), test.fix) {
			t.Errorf("%q gives %v, want %q and %q", test.content, err, test.place, test.fix)
		}
	}
	if _, err := load(t, "nowhere"); err == nil || !strings.Contains(err.Error(), "nowhere does not exist") {
		t.Errorf("a missing folder gives %v", err)
	}
}
