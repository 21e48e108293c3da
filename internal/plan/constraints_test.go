package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestValuesSatisfyConstraints(t *testing.T) {
	rule := func(text string) string { return fmt.Sprintf("x-kubernetes-validations: [{rule: %q}]", text) }
	const (
		text     = "type: string"
		texts    = "type: array, items: {type: string}"
		textMap  = "type: object, additionalProperties: {type: string}"
		abcd     = "type: object, properties: {a: {type: string}, b: {type: string}, c: {type: string}, d: {type: string}}"
		embedded = "type: object, x-kubernetes-embedded-resource: true"
	)
	for name, test := range map[string]struct {
		// x is the schema of spec.x, and around has more for that of spec.
		x, around, sample string
		// want must match a value of the field, which is spec.x unless named.
		field, want string
	}{
		"allOf with a pattern":      {x: text + ", allOf: [{pattern: '^[A-Z]+$'}, {minLength: 7}]", want: `^[A-Z]{7,}$`},
		"allOf with two patterns":   {x: text + ", allOf: [{pattern: '^[A-Z]'}, {pattern: '[0-9]$'}]", want: `^[A-Z].*\d$`},
		"allOf with bounds":         {x: "type: integer, allOf: [{minimum: 5000}, {maximum: 5009}]", want: `^500\d$`},
		"anyOf with formats":        {x: text + ", anyOf: [{format: ipv4}, {format: ipv6}]", want: `^192\.0\.2\.`},
		"anyOf with enums":          {x: text + ", anyOf: [{enum: [red]}, {enum: [blue]}]", want: `^blue$`},
		"oneOf with ranges":         {x: "type: integer, oneOf: [{maximum: -10}, {minimum: 9000}]", want: `^-\d+$`},
		"allOf of the parent":       {x: text, around: "allOf: [{properties: {x: {enum: [red, blue]}}}]", want: `^red$`},
		"allOf on items":            {x: texts + ", allOf: [{minItems: 2, items: {pattern: '^[0-9]+$'}}]", want: `^\[\d+ \d+\]$`},
		"allOf with members":        {x: abcd + ", allOf: [{required: [a]}, {required: [b]}, {required: [c]}]", field: "spec.x.d", want: `.`},
		"the other branch of oneOf": {x: abcd + ", oneOf: [{required: [a, b]}, {required: [c, d]}], not: {required: [a, c]}", sample: "x: {a: p, b: q}", field: "spec.x.c", want: `.`},
		"in":                        {x: text + ", " + rule("self in ['red', 'blue']"), want: `^blue$`},
		"in, with numbers":          {x: "type: integer, " + rule("self in [512, 1024]"), want: `^1024$`},
		"in, at the parent":         {x: text, around: rule("!has(self.x) || self.x in ['red', 'blue']"), want: `^blue$`},
		"in, with an optional":      {x: text, around: rule("self.?x.orValue('red') in ['red', 'blue']"), want: `^blue$`},
		"in, on items":              {x: texts + ", " + rule("self.all(c, c in ['red', 'blue'])"), want: `^\[red\]$`},
		"in, on keys":               {x: textMap + ", " + rule("self.all(k, k in ['red', 'blue'])"), want: `^map\[red:`},
		"in, for a needed key":      {x: textMap + ", " + rule("'main' in self"), want: `main:`},
		"equals":                    {x: text + ", " + rule("self == 'red' || 'blue' == self"), want: `^blue$`},
		"matches":                   {x: text + ", " + rule("self.matches('^v[0-9]+$')"), want: `^v\d+$`},
		"matches, on values":        {x: textMap + ", " + rule("self.all(k, self[k].matches('^[0-9]+$'))"), want: `:\d+\]$`},
		"matches, beside unknown":   {x: text + ", " + rule("self.lowerAscii() == 'none' || self.matches('^v[0-9]+$')"), want: `^v\d+$`},
		"both ends":                 {x: text + ", " + rule("self.startsWith('s3://') && self.endsWith('/')"), want: `^s3://.+/$`},
		"isURL":                     {x: text + ", " + rule("isURL(self) && url(self).getScheme() == 'https'"), want: `^https://`},
		"isURL, at the parent":      {x: text, around: rule("has(self.x) ? isURL(self.x) : true"), want: `^https://`},
		"isURL, under a condition":  {x: text, around: rule("!has(self.x) || isURL(self.x) || self.x.lowerAscii() == 'none'"), want: `^https://`},
		"a value of a sibling":      {x: abcd + ", " + rule("!has(self.a) || self.b in ['red']"), field: "spec.x.a", want: `.`},
		"a comparison":              {x: "type: integer, " + rule("self > 5000 && self <= 5009"), want: `^500\d$`},
		"a resource of any kind":    {x: embedded + ", x-kubernetes-preserve-unknown-fields: true", want: `kind:ConfigMap`},
		"a resource with members":   {x: embedded + ", properties: {data: {type: string}}", field: "spec.x.data", want: `.`},
		"a resource of one kind":    {x: embedded + ", properties: {kind: {type: string, enum: [Pod]}, data: {type: string}}", field: "spec.x.data", want: `.`},
	} {
		t.Run(name, func(t *testing.T) {
			schema := resourceSchema(decode[props](t, fmt.Sprintf("{type: object, properties: {x: {%s}}, %s}", test.x, test.around)))
			if test.field == "" {
				test.field = "spec.x"
			}
			plan := mustGenerate(t, schema, resource(t, "{"+test.sample+"}"), Options{})
			var got []string
			for _, edit := range editsOf(plan, test.field) {
				if err := Validate(schema, edit.After); err != nil {
					t.Error(err)
				}
				got = append(got, fmt.Sprint(at(edit.Before, test.field)), fmt.Sprint(at(edit.After, test.field)))
			}
			if !regexp.MustCompile("(?m)" + test.want).MatchString(strings.ReplaceAll(strings.Join(got, "\n"), "<nil>", "")) {
				t.Errorf("got %q, want a match of %s; the fields are %v", got, test.want, plan.Fields)
			}
		})
	}
}

func TestMinimalSatisfiesTheRulesOfParents(t *testing.T) {
	schema := resourceSchema(decode[props](t, `{type: object, required: [a, b], properties: {a: {type: string}, b: {type: string}},
		x-kubernetes-validations: [{rule: "self.a in ['red'] && isURL(self.b)"}]}`))
	if _, err := Minimal(schema, decode[map[string]any](t, `{apiVersion: example.com/v1, kind: Store, metadata: {name: shop}}`)); err != nil {
		t.Error(err)
	}
}
