package plan

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

func TestEditsOfScalars(t *testing.T) {
	schema, sample := store(t)
	plan := mustGenerate(t, schema, sample, Options{})
	for name, want := range map[string]string{
		"spec.replicas":       "change 3>4, change 4>3, remove 3>",
		"spec.metricsEnabled": "set >true, remove true>, change false>true, change true>false",
		"spec.audit":          "set >false, remove false>, change true>false, change false>true",
		"spec.tier":           "set >silver, remove silver>, change bronze>silver, change gold>bronze, change silver>gold",
		"spec.tls.mode":       "set >plain, remove plain>, set >mutual",
		"spec.image":          "change store:2.1.0-slim>store:2.1.1-slim, change store:2.1.1-slim>store:2.1.0-slim, remove store:2.1.0-slim>",
		"spec.cluster":        "remove east>",
	} {
		var got []string
		for _, e := range editsOf(plan, name) {
			got = append(got, strings.ReplaceAll(fmt.Sprintf("%s %v>%v", e.Action, at(e.Before, name), at(e.After, name)), "<nil>", ""))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %s", name, got, want)
		}
	}
}

func TestEditsOfCollections(t *testing.T) {
	schema, sample := store(t)
	plan := mustGenerate(t, schema, sample, Options{})
	const fromNothing = "set 0>1, remove 1>0, set 1>2, remove 2>1, change 1>1"
	for name, want := range map[string]string{
		"metadata.labels":   fromNothing,
		"spec.podLabels":    fromNothing,
		"spec.nodeSelector": fromNothing,
		"spec.tolerations":  fromNothing,
		"spec.peers":        "set 0>2, remove 2>0, change 2>2",
		"spec.users":        "set 0>1, remove 1>0, set 1>2, remove 2>1",
		"spec.zones":        "set 1>2, remove 2>1, remove 1>0, set 0>1, remove 3>1",
	} {
		length := func(obj field.Object) int {
			if at(obj, name) == nil {
				return 0
			}
			return size(at(obj, name))
		}
		var got []string
		for _, e := range editsOf(plan, name) {
			got = append(got, fmt.Sprintf("%s %d>%d", e.Action, length(e.Before), length(e.After)))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %s", name, got, want)
		}
	}
}

func TestWhatAFieldDependsOnIsOnBothSides(t *testing.T) {
	schema, sample := store(t)
	plan := mustGenerate(t, schema, sample, Options{Deep: true})
	for _, test := range []struct {
		edited, other string
		want          any
	}{
		{"spec.backup.schedule", "spec.backup.enabled", true},
		{"spec.backup.target.prefix", "spec.backup.enabled", true},
		{"spec.metricsPort", "spec.metricsEnabled", true},
		{"spec.replicas", "spec.metricsEnabled", nil},
		{"spec.memory.pages", "spec.storageType", "Memory"},
		{"spec.mounts", "spec.volumes[].name", "example-data"},
		{"spec.tolerations[].tolerationSeconds", "spec.tolerations[].effect", "NoExecute"},
	} {
		edits := editsOf(plan, test.edited)
		if len(edits) == 0 {
			t.Errorf("%s has no edits", test.edited)
		}
		for _, e := range edits {
			if before, after := at(e.Before, test.other), at(e.After, test.other); before != test.want || after != test.want {
				t.Errorf("%s: %s goes from %v to %v, want %v", test.edited, test.other, before, after, test.want)
			}
		}
	}
}

func TestUntried(t *testing.T) {
	schema, sample := store(t)
	var got []Field
	for _, f := range mustGenerate(t, schema, sample, Options{}).Fields {
		if f.Untried != "" {
			got = append(got, f)
		}
	}
	want := []Field{{Name: "spec.extra", Untried: "neither the schema nor a sample says what it holds"}, {Name: "spec.impossible", Untried: "no value satisfies the schema"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrderIsBreadthFirst(t *testing.T) {
	schema, sample := store(t)
	var turns []string
	for _, e := range mustGenerate(t, schema, sample, Options{}).Edits {
		turns = append(turns, e.Field)
	}
	turns = slices.Compact(turns)
	first := turns[:len(slices.Compact(slices.Sorted(slices.Values(turns))))]
	if len(slices.Compact(slices.Sorted(slices.Values(first)))) != len(first) {
		t.Errorf("a field comes again before another comes at all: %v", turns)
	}
	if slices.Index(turns, "spec.replicas") > slices.Index(turns, "spec.backup.schedule") {
		t.Errorf("a nested field comes before a top-level one: %v", first)
	}
}

func TestReference(t *testing.T) {
	schema, sample := store(t)
	plan := mustGenerate(t, schema, sample, Options{})
	for name, want := range map[string]bool{"spec.tls.ca": true, "spec.tier": false, "metadata.labels": false, "spec.tolerations": false} {
		if edits := editsOf(plan, name); edits[0].Reference != want || edits[1].Reference {
			t.Errorf("%s: got %v on setting and %v on removing, want %v and false", name, edits[0].Reference, edits[1].Reference, want)
		}
	}
}

func TestFocus(t *testing.T) {
	schema, sample := store(t)
	for name, want := range map[string]string{
		"spec.tls":                    "spec.tls.ca spec.tls.mode",
		"spec.claim":                  "spec.claim",
		"spec.zones[0].servers":       "spec.zones[].servers",
		"spec.tolerations.effect":     "spec.tolerations[].effect",
		"spec.volumes[].emptyDir":     "spec.volumes[].emptyDir.medium spec.volumes[].emptyDir.sizeLimit",
		"spec.backup.target.bucket":   "spec.backup.target.bucket",
		"spec.users.*.quota":          "spec.users.*.quota",
		"spec.claim.resources.limits": "spec.claim.resources.limits",
	} {
		var tried []string
		for _, f := range mustGenerate(t, schema, sample, Options{Focus: []string{name}}).Fields {
			if f.Untried == "" {
				tried = append(tried, f.Name)
			}
		}
		if got := strings.Join(tried, " "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for name, want := range map[string]string{"spec.replica": "are spec.replicas,", "schedule": "are spec.backup.schedule,"} {
		if _, err := Generate(schema, sample, Options{Focus: []string{name}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, want)
		}
	}
}

func TestSparse(t *testing.T) {
	schema, sample := store(t)
	sparse := mustGenerate(t, schema, sample, Options{}).Sparse
	for name, want := range map[string]field.Object{
		"only required fields": resource(t, `{}`),
		"an empty object":      field.With(sample, field.Keys("spec", "backup"), field.Object{}),
		"only a switch":        field.With(sample, field.Keys("spec", "backup", "enabled"), true),
		"an empty embedded":    field.With(sample, field.Keys("spec", "claim"), field.Object{}),
		"an absent list":       field.Without(sample, field.Keys("spec", "zones")),
	} {
		if !slices.ContainsFunc(sparse, func(s Sparse) bool { return reflect.DeepEqual(s.Resource, want) }) {
			t.Errorf("no resource has %s", name)
		}
		lacks := name == "only required fields" || name == "an absent list"
		if slices.ContainsFunc(sparse, func(s Sparse) bool { return reflect.DeepEqual(s.Resource, want) && s.OnlyLacks != lacks }) {
			t.Errorf("OnlyLacks is not %t with %s", lacks, name)
		}
	}
}

func TestScalars(t *testing.T) {
	schema, sample := store(t)
	plan := mustGenerate(t, schema, sample, Options{})
	scalars := map[string]Scalar{}
	for _, s := range plan.Scalars {
		scalars[s.Field] = s
	}
	if s := scalars["spec.grace.seconds"]; !reflect.DeepEqual(s.Absent, sample) || at(s.Zero, s.Field) != int64(0) ||
		at(s.Large, s.Field).(int64) <= 1<<31 || !reflect.DeepEqual(s.Marked, editsOf(plan, s.Field)[0].After) {
		t.Errorf("a wrapped number: got %+v", s)
	}
	if s := scalars["spec.replicas"]; s.Zero != nil || s.Large != nil || s.Absent == nil {
		t.Errorf("a bounded number: got %+v", s)
	}
	if s := scalars["spec.tolerations[].tolerationSeconds"]; s.Root != "spec.tolerations" || at(s.Absent, "spec.tolerations[].effect") != "NoExecute" {
		t.Errorf("an embedded pointer: got %+v", s)
	}
	if s := scalars["spec.audit"]; s.Marker != true || at(s.Zero, s.Field) != false {
		t.Errorf("a boolean: got %+v", s)
	}
}

func TestValuesSuitTheirUse(t *testing.T) {
	for _, test := range []struct{ key, schema, want string }{
		{"imagePullPolicy", `{type: string}`, `^IfNotPresent$`},
		{"exporterImage", `{type: string}`, `^example\.com/[a-z-]+:[\d.]+$`},
		{"serviceType", `{type: string, enum: [ExternalName, NodePort]}`, `^NodePort$`},
		{"storageClassName", `{type: string}`, `^fast$`},
		{"priorityClassName", `{type: string}`, `^system-cluster-critical$`},
		{"adminPort", `{type: integer}`, `^21\d{3}$`},
		{"nodePort", `{type: integer}`, `^30\d{3}$`},
		{"clusterSize", `{type: integer}`, `^4$`},
		{"externalIPs", `{type: array, items: {type: string}}`, `^\[192\.0\.2\.\d+\]$`},
		{"webhookURL", `{type: string}`, `^https://`},
		{"domainName", `{type: string}`, `^domain-[a-z]+\.example\.com$`},
		{"resync", `{type: string, description: A duration.}`, `^\d+s$`},
		{"codec", `{type: string, description: 'Valid values are "gzip", "zstd" and "none".'}`, `^gzip$`},
		{"codec", `{type: string, description: "Codec - gzip, zstd or none"}`, `^gzip$`},
		{"codec", `{type: string, description: It can be set or left out.}`, `^codec-[a-z]+$`},
		{"notBefore", `{type: string, format: date-time}`, `^2031-`},
		{"resources", `{type: object, x-kubernetes-preserve-unknown-fields: true}`, `requests:map\[cpu:`},
	} {
		schema := resourceSchema(props{Type: "object", Properties: properties{test.key: decode[props](t, test.schema)}})
		name := "spec." + test.key
		edits := editsOf(mustGenerate(t, schema, resource(t, `{}`), Options{}), name)
		if len(edits) == 0 {
			t.Errorf("%s has no edits", test.key)
		} else if got := fmt.Sprint(at(edits[0].After, name)); !regexp.MustCompile(test.want).MatchString(got) {
			t.Errorf("%s: got %s, want a match of %s", test.key, got, test.want)
		}
	}
}

func TestValidate(t *testing.T) {
	schema, _ := store(t)
	for spec, want := range map[string]string{
		`{replicas: 2, image: null}`:          "<nil>",
		`{replicas: 0}`:                       "spec.replicas: Invalid value",
		`{zones: [{name: a, sever: 1}]}`:      "spec.zones[0].sever: unknown field",
		`{zones: [{name: a}, {name: a}]}`:     "spec.zones[1]: Duplicate value",
		`{backup: {target: {prefix: daily}}}`: "failed rule: has(self.bucket)",
	} {
		if got := fmt.Sprint(Validate(schema, resource(t, spec))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}
