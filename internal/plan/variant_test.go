package plan

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// planned has the plan for a spec with these properties. Both are the inside of a YAML flow mapping.
func planned(t *testing.T, properties, spec string, examples ...string) (*apiextensionsv1.JSONSchemaProps, field.Object, *Plan) {
	t.Helper()
	resource := func(spec string) field.Object {
		return decodeYAML([]byte("{apiVersion: example.com/v1, kind: Shop, metadata: {name: shop}, spec: {" + spec + "}}"))
	}
	var schema apiextensionsv1.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte("{type: object, properties: {spec: {type: object, properties: {"+properties+"}}}}"), &schema); err != nil {
		t.Fatal(err)
	}
	var opts Options
	for _, example := range examples {
		opts.Examples = append(opts.Examples, resource(example))
	}
	p, err := Generate(&schema, resource(spec), opts)
	if err != nil {
		t.Fatal(err)
	}
	return &schema, resource(spec), p
}

func textAt(resource field.Object, keys ...string) string {
	value, _ := field.Get(resource, field.Keys(append([]string{"spec"}, keys...)...))
	return fmt.Sprint(value)
}

func TestADocumentIsEditedKeyByKey(t *testing.T) {
	for name, row := range map[string]struct {
		field, sample string
		// want are patterns that some edit must lead to.
		want []string
	}{
		"JSON":               {"config", `'{"a": 1}'`, []string{`^\{"a":2\}$`, `^\{"a":1,"config-\w+":"config-\w+"\}$`}},
		"YAML":               {"config", `"log:\n  debug: true\n"`, []string{`^log:\n  debug: false\n$`, `^config-\w+: config-\w+\nlog:\n  debug: true\n$`}},
		"INI":                {"config", `"[main]\nport = 80\n"`, []string{`^\[main\]\nport = 801\n$`, `^\[main\]\nport = 80\nconfig-\w+=config-\w+\n$`}},
		"unset, by its name": {"extraProperties", "", []string{`^(properties-\w+=properties-\w+\n){2}$`}},
	} {
		t.Run(name, func(t *testing.T) {
			var spec string
			if row.sample != "" {
				spec = row.field + ": " + row.sample
			}
			_, _, p := planned(t, row.field+": {type: string}", spec)
			for _, want := range row.want {
				if !slices.ContainsFunc(p.Edits, func(e Edit) bool { return regexp.MustCompile(want).MatchString(textAt(e.After, row.field)) }) {
					t.Errorf("no edit leads to %s", want)
				}
			}
		})
	}
}

func TestMistakesAreThoseThatTheSchemaLetsThrough(t *testing.T) {
	const text = "{type: string}"
	_, _, p := planned(t,
		"image: "+text+", peer: "+text+", strict: {type: string, pattern: ':'}, tolerations: {type: array, items: {type: object, properties: {key: "+text+", operator: "+text+", effect: "+text+"}}}",
		"image: 'app:1.0', peer: 'db.example.com:5432', strict: 'db.example.com:1234', tolerations: [{operator: Exists}]")
	var got []string
	for _, edit := range p.Mistakes {
		got = append(got, textAt(edit.After, edit.Field[len("spec."):]))
	}
	if want := []string{"app", "db.example.com", "[map[operator:exists]]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const ingress = "ingress: {type: object, required: [host], properties: {host: {type: string}, labels: {type: object, additionalProperties: {type: string}}}}"

func TestAMapGetsItsFirstKeyBesideItsParent(t *testing.T) {
	_, _, p := planned(t, ingress, "")
	if !slices.ContainsFunc(p.Edits, func(e Edit) bool {
		return e.Field == "spec.ingress.labels" && textAt(e.Before, "ingress") != "<nil>" && textAt(e.Before, "ingress", "labels") == "<nil>"
	}) {
		t.Error("the labels only ever arrive with the ingress")
	}
}

func TestSwitchesComeFromTheSchemaAndFromExamples(t *testing.T) {
	_, _, p := planned(t, ingress+", audit: {type: boolean}, tier: {type: string}, pools: {type: object, additionalProperties: {type: object, properties: {size: {type: integer}, zone: {type: string}}}}",
		"pools: {one: {size: 1}, two: {size: 2, zone: z}}", "ingress: {host: real.example.com}, tier: gold")
	find := func(sort Sort, name string) field.Object {
		i := slices.IndexFunc(p.Switches, func(s Switch) bool { return s.Sort == sort && s.Field == name })
		if i < 0 {
			t.Fatalf("%s is no %s", name, sort)
		}
		return p.Switches[i].Resource
	}
	if got := textAt(find(Section, "spec.ingress")); got != "map[ingress:map[host:real.example.com] pools:map[one:map[size:1] two:map[size:2 zone:z]]]" {
		t.Errorf("the example's section gives %s", got)
	}
	if got := textAt(find(Twin, "spec.pools"), "pools"); !regexp.MustCompile(`^map\[a-pools-\w+:map\[size:2 zone:z\] one:`).MatchString(got) {
		t.Errorf("the twin gives %s", got)
	}
	find(Choice, "spec.audit")
	find(Value, "spec.tier")
}

func TestAVariantGetsOnlyNewEditsAndTheNearestFirst(t *testing.T) {
	schema, sample, known := planned(t, ingress+", a: {type: string}, b: {type: string}, c: {type: string}", "")
	for _, most := range []int{0, 3, 6, 100} {
		v := Variant{Resource: field.With(sample, field.Keys("spec", "ingress", "host"), "mine.example.com")}
		if err := v.PlanBeyond(schema, sample, known, Options{}, most); err != nil {
			t.Fatal(err)
		}
		if edits := v.Plan.Edits; len(edits) > most || most > 0 && (len(edits) == 0 || !strings.HasPrefix(edits[0].Field, "spec.ingress.")) {
			t.Errorf("with room for %d: %v", most, edits)
		}
		for _, edit := range v.Plan.Edits {
			if slices.ContainsFunc(known.Edits, func(other Edit) bool { return reflect.DeepEqual(edit, other) }) || Validate(schema, edit.After) != nil {
				t.Errorf("this edit is known, or invalid: %v", edit)
			}
		}
	}
}

func TestEachNodeSelectorOfAVariantIsMadeToFitNoNode(t *testing.T) {
	const selector = "nodeSelector: {type: object, additionalProperties: {type: string}}"
	schema, sample, known := planned(t, selector+", ordered: {type: boolean}, groups: {type: object, additionalProperties: {type: object, properties: {"+selector+"}}}", "groups: {a: {}, b: {}}")
	v := Variant{Resource: field.With(sample, field.Keys("spec", "ordered"), true)}
	if err := v.PlanBeyond(schema, sample, known, Options{}, 0); err != nil {
		t.Fatal(err)
	}
	var stuck []string
	for _, edit := range v.Plan.Unschedulable {
		if textAt(edit.After, "ordered") == "true" && strings.Contains(string(field.Encode(edit.After)), scenario.Unobtainable) {
			stuck = append(stuck, strings.Split(field.Changes(edit.Before, edit.After)[0].String(), "[")[0])
		}
	}
	if slices.Sort(stuck); !slices.Equal(stuck, []string{"spec.groups.a.nodeSelector", "spec.groups.b.nodeSelector", "spec.nodeSelector"}) {
		t.Errorf("it has %v", stuck)
	}
}

func TestASecondEntryAsksForNoNameOfTheFirst(t *testing.T) {
	const text = "{type: string}"
	_, _, p := planned(t, "users: {type: array, items: {type: object, required: [name, secretName], properties: {name: "+text+", secretName: "+text+", db: "+text+"}}}",
		"users: [{name: ann, secretName: ann-login, db: shop}]")
	i := slices.IndexFunc(p.Switches, func(s Switch) bool { return s.Sort == Twin })
	if got := textAt(p.Switches[i].Resource, "users"); strings.Count(got, "secretName:") != 2 || strings.Count(got, "ann-login") != 1 || strings.Count(got, "db:shop") != 2 {
		t.Errorf("the users are %s", got)
	}
}

func TestAnOverrideWithNoSchemaGetsTwoTolerationsOfOneKey(t *testing.T) {
	for _, workload := range []string{"statefulSet", "deployment"} {
		_, _, p := planned(t, workload+": {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", "")
		if !slices.ContainsFunc(p.Edits, func(e Edit) bool {
			return strings.Count(textAt(e.After, workload, "spec", "template", "spec", "tolerations"), "key:example.com/dedicated") == 2
		}) {
			t.Errorf("the edits of %s are %v", workload, p.Edits)
		}
	}
}

func TestAStringOrANumberBesideASettingForPodsMayGovernIt(t *testing.T) {
	const labels = "{type: object, additionalProperties: {type: string}}"
	_, _, p := planned(t, "podLabels: "+labels+", nodeSelector: "+labels+", replicas: {type: integer}, serviceAccountName: {type: string}", "replicas: 1")
	if s := p.PodSettings[0].Switches; len(s) != 2 || s[0].Path.LastKey() != "replicas" || s[0].Value.(int64) < 2 || s[1].Path.LastKey() != "serviceAccountName" {
		t.Errorf("the switches are %v", s)
	}
}

func TestTwoEntriesAreRemovedAtOnce(t *testing.T) {
	_, _, p := planned(t, "pools: {type: array, items: {type: object, properties: {name: {type: string}}}}", "pools: [{name: first}]")
	count := func(resource field.Object) int { return strings.Count(textAt(resource, "pools"), "name:") }
	if !slices.ContainsFunc(p.Edits, func(e Edit) bool { return count(e.Before) == 3 && count(e.After) == 1 }) {
		t.Errorf("the edits are %v", p.Edits)
	}
}
