package plan

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestStrategies(t *testing.T) {
	const choice = "{type: string, enum: [Rolling, Manual]}"
	for _, test := range []struct{ name, properties, spec, want string }{
		{"the value that the sample lacks", "updateStrategy: " + choice, "updateStrategy: Rolling", "spec.updateStrategy=Manual"},
		{"every value if it has none", "restartPolicy: " + choice, "", "spec.restartPolicy=Rolling spec.restartPolicy=Manual"},
		{"the type of a strategy", "strategy: {type: object, properties: {type: " + choice + "}}", "strategy: {type: Manual}", "spec.strategy.type=Rolling"},
		{"a name in two parts", "upgrade: {type: object, properties: {mode: " + choice + "}}", "upgrade: {mode: Manual}", "spec.upgrade.mode=Rolling"},
		{"an enum of another sort", "logLevel: " + choice, "", ""},
		{"no enum", "updateStrategy: {type: string}", "", ""},
		{"inside a list", "pools: {type: array, items: {type: object, properties: {strategy: " + choice + "}}}", "pools: [{strategy: Manual}]", ""},
		{
			"a value that the schema's rules forbid",
			"strategy: {type: string, enum: [Rolling, Manual], x-kubernetes-validations: [{rule: self != 'Manual'}]}", "", "spec.strategy=Rolling",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			sample := resource(t, "{"+test.spec+"}")
			var got []string
			for _, s := range Strategies(resourceSchema(decode[props](t, "{type: object, properties: {"+test.properties+"}}")), sample) {
				if got = append(got, fmt.Sprint(s.Path, "=", s.Value)); !reflect.DeepEqual(s.Sample, resource(t, "{"+test.spec+"}")) {
					t.Errorf("its sample is %v", s.Sample)
				}
			}
			if text := strings.Join(got, " "); text != test.want {
				t.Errorf("got %q, want %q", text, test.want)
			}
		})
	}
}
