package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

const (
	keepsUnknown = "x-kubernetes-preserve-unknown-fields: true"
	openSpec     = "{type: object, properties: {spec: {type: object, " + keepsUnknown + "}}}"
)

func TestUnknownFieldsAreThoseOfTheSamples(t *testing.T) {
	under := func(x string) string {
		return "{type: object, properties: {spec: {type: object, properties: {x: {" + x + "}}}}}"
	}
	for name, test := range map[string]struct{ schema, sample, other, want string }{
		"at the root":         {schema: "{type: object, " + keepsUnknown + "}", sample: "{a: 1, b: {c: x}}", want: "spec.a spec.b.c"},
		"at spec":             {schema: openSpec, sample: "{a: true, b: [{c: 1}, {d: x}], e: [1.5]}", want: "spec.a spec.b spec.b[].c spec.b[].d spec.e"},
		"in another sample":   {schema: openSpec, sample: "{a: 1}", other: "{a: text, b: {c: x}}", want: "spec.a spec.b.c"},
		"beside known ones":   {schema: under("type: object, properties: {a: {type: string}}, " + keepsUnknown), sample: "{x: {b: 1}}", want: "spec.x.a spec.x.b"},
		"with no type":        {schema: under(keepsUnknown), sample: "{x: 3}", want: "spec.x"},
		"in a list":           {schema: under("type: array, items: {type: object}, " + keepsUnknown), sample: "{x: [{a: 1}]}", want: "spec.x spec.x[].a"},
		"in a map":            {schema: under("type: object, additionalProperties: {" + keepsUnknown + "}"), sample: "{x: {k: {a: 1}}}", want: "spec.x spec.x.*.a"},
		"in a resource":       {schema: under("type: object, x-kubernetes-embedded-resource: true, " + keepsUnknown), sample: "{x: {apiVersion: v1, kind: Secret, type: a}}", want: "spec.x.type"},
		"empty or null":       {schema: openSpec, sample: "{a: {}, b: [], c: null}", want: ""},
		"of Kubernetes":       {schema: openSpec, sample: "{resources: {limits: {cpu: 1}}, tolerations: [], podLabels: {}}", want: "spec.podLabels spec.resources spec.tolerations"},
		"only named like one": {schema: openSpec, sample: "{env: {name: x}, resources: {gpus: 1}}", want: "spec.env.name spec.resources.gpus"},
	} {
		t.Run(name, func(t *testing.T) {
			var opts Options
			if test.other != "" {
				opts.OtherSamples = []field.Object{resource(t, test.other)}
			}
			var tried []string
			for _, f := range mustGenerate(t, new(decode[props](t, test.schema)), resource(t, test.sample), opts).Fields {
				if f.Untried == "" && !strings.HasPrefix(f.Name, "metadata.") {
					tried = append(tried, f.Name)
				}
			}
			if got := strings.Join(tried, " "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestUnknownFieldsKeepTheirForm(t *testing.T) {
	plan := mustGenerate(t, new(decode[props](t, openSpec)), resource(t, `{a: text, b: 3, c: true, d: "false", e: "12", f: 30s, g: 2Gi, h: [1], replicas: 1}`), Options{})
	for key, want := range map[string]string{
		"a": `^"x-[a-z]+"$`, "b": `^\d+$`, "c": `^false$`, "d": `^"true"$`, "e": `^"\d+"$`, "f": `^"\d+[smh]"$`, "g": `^"\d+[MG]i"$`, "h": `\{1, \d+\}$`, "replicas": `^4$`,
	} {
		if got := fmt.Sprintf("%#v", at(editsOf(plan, "spec."+key)[0].After, "spec."+key)); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %s, want a match of %s", key, got, want)
		}
	}
}
