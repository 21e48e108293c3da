package plan

import (
	"fmt"
	"regexp"
	"testing"
)

func TestIntOrStringGetsAUnitOnlyIfItIsAnAmount(t *testing.T) {
	for _, test := range []struct{ key, pattern, want string }{
		{"storageSize", `^[1-9][0-9]*(Mi|Gi)$`, `^\d+Gi$`},
		{"storageSize", `^[0-9]+[MG]i$`, `^\d+Gi$`},
		{"storageSize", "", `^\d+Gi$`},
		{"size", `^[0-9]+Mi$`, `^\d+Mi$`},
		{"maxUnavailable", `^[0-9]+%$`, `^\d$`},
		{"size", "", `^\d$`},
	} {
		schema := resourceSchema(props{Type: "object", Properties: properties{test.key: {XIntOrString: true, Pattern: test.pattern}}})
		name := "spec." + test.key
		edits := editsOf(mustGenerate(t, schema, resource(t, "{}"), Options{}), name)
		if len(edits) == 0 {
			t.Errorf("%s with pattern %q has no edits", name, test.pattern)
		}
		for _, e := range edits {
			if got := at(e.After, name); got != nil && !regexp.MustCompile(test.want).MatchString(fmt.Sprint(got)) {
				t.Errorf("%s with pattern %q: got %v, want a match of %s", name, test.pattern, got, test.want)
			}
		}
	}
}

func TestAFieldGetsWhatMakesItValidInAChild(t *testing.T) {
	text := props{Type: "string"}
	schema := resourceSchema(props{Type: "object", Properties: properties{
		"serviceSpec":  {Type: "object", Properties: properties{"type": text, "nodePort": {Type: "integer"}}},
		"tlsSecretRef": {Type: "object", Properties: properties{"name": text, "namespace": text}},
	}})
	plan := mustGenerate(t, schema, resource(t, "{}"), Options{})
	if after := editsOf(plan, "spec.serviceSpec.nodePort")[0].After; at(after, "spec.serviceSpec.type") != "NodePort" {
		t.Errorf("a node port stands beside %v", after)
	}
	if after := editsOf(plan, "spec.tlsSecretRef.namespace")[0].After; at(after, "spec.tlsSecretRef.name") == nil {
		t.Errorf("a reference has no name: %v", after)
	}
}

func TestADefaultInTheDescription(t *testing.T) {
	for description, want := range map[string]string{
		"Number of replicas.\n\nDefault: 1": "1",
		"Spare members. Defaults to `0`.":   "0",
		"The default value is 30.":          "30",
		"If not set, 2 are made.":           "2",
		"By default, it is not set.":        "",
		"Replicas of the default 3 zones.":  "",
	} {
		schema := resourceSchema(props{Type: "object", Properties: properties{"replicas": {Type: "integer", Description: description}}})
		plan := mustGenerate(t, schema, resource(t, "{}"), Options{})
		if got := describedDefault(description); got != want || editsOf(plan, "spec.replicas")[0].HasDefault != (want != "") || (plan.Scalars[0].Absent == nil) != (want == "0") {
			t.Errorf("%q names %q, want %q; the scalar is %+v", description, got, want, plan.Scalars[0])
		}
	}
}

func TestADescriptionMaySayThatAFieldIsFixed(t *testing.T) {
	for description, want := range map[string]bool{
		"The policy. This cannot be\nupdated on an existing cluster.": true,
		"Immutable.":                            true,
		"Only used when the store is created":   true,
		"How to initialize a new database.":     true,
		"A Service to bootstrap the clients.":   false,
		"It can be changed at any time.":        false,
		"Image pull policy. Cannot be updated.": false,
		"Its size cannot be changed.":           false,
		"Makes the ConfigMaps immutable.":       false,
	} {
		group := props{Type: "object", Description: description, Properties: properties{"policy": {Type: "string"}}}
		plan := mustGenerate(t, resourceSchema(props{Type: "object", Properties: properties{"pods": group}}), resource(t, "{}"), Options{})
		if got := plan.Fields[len(plan.Fields)-1]; got.Fixed != want {
			t.Errorf("%q gives %+v", description, got)
		}
	}
}

func TestOnlyAFieldThatIsThereToBootstrapIsFixed(t *testing.T) {
	for description, want := range map[string]bool{
		"Instructions to bootstrap this cluster":                       true,
		"InitialHosts defines the hosts upon creation of the cluster.": true,
		"The image that is used to initialize the database.":           false,
		"Seconds to wait for the operator to initialize the instance.": false,
		"Used to initialize the database connection pool.":             false,
		"The pods. Use initContainers to initialize the database.":     false,
	} {
		schema := resourceSchema(props{Type: "object", Properties: properties{"start": {Type: "string", Description: description}}})
		plan := mustGenerate(t, schema, resource(t, "{}"), Options{})
		if got := plan.Fields[len(plan.Fields)-1]; got.Fixed != want {
			t.Errorf("%q gives %+v", description, got)
		}
	}
}
