package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/jsontag"
)

func TestEachEmbeddableTypeIsRecognisedAndWalked(t *testing.T) {
	keys := map[string]string{"LocalObjectReference": "secretRef", "StatefulSetUpdateStrategy": "strategy"}
	for _, value := range embeddable {
		goType := reflect.TypeOf(value)
		t.Run(goType.Name(), func(t *testing.T) {
			key := goType.Name()
			if keys[key] != "" {
				key = keys[key]
			}
			embedded := schemaOf(goType)
			if len(examplesByType[goType.Name()].Signature) == 0 {
				embedded = props{Type: "object", XPreserveUnknownFields: new(true)}
			}
			schema := resourceSchema(props{Type: "object", Properties: properties{key: embedded}})
			v, err := newValidator(schema)
			if err != nil {
				t.Fatal(err)
			}
			if got := newTree(v.schema, nil).member("spec").member(key).kubeType; got != goType {
				t.Fatalf("recognised as %v", got)
			}
			plan := mustGenerate(t, schema, resource(t, `{}`), Options{Deep: true})
			if edits := editsOf(plan, "spec."+key); len(edits) < 4 {
				t.Errorf("got %d edits of the whole, want at least 4", len(edits))
			}
			for _, e := range plan.Edits {
				data, _ := json.Marshal(at(e.After, "spec."+key))
				decoder := json.NewDecoder(bytes.NewReader(data))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(reflect.New(goType).Interface()); err != nil || bytes.Contains(data, []byte("MARK")) {
					t.Errorf("%s: %s: %v", e.Field, data, err)
				}
			}
		})
	}
}

func TestAnItemOfTheSampleIsEditedInPlace(t *testing.T) {
	schema := resourceSchema(props{Type: "object", Properties: properties{"claims": schemaOf(reflect.TypeFor[[]corev1.PersistentVolumeClaim]())}})
	const claims = `{claims: [{metadata: {name: data}, spec: {storageClassName: own, resources: {requests: {storage: SIZE}}}}]}`
	sample, grown := resource(t, strings.Replace(claims, "SIZE", "2Gi", 1)), resource(t, strings.Replace(claims, "SIZE", "37Gi", 1))
	edits := editsOf(mustGenerate(t, schema, sample, Options{}), "spec.claims")
	if !slices.ContainsFunc(edits, func(e Edit) bool { return reflect.DeepEqual(e.Before, sample) && reflect.DeepEqual(e.After, grown) }) {
		t.Errorf("none of %d edits only grows the sample's claim", len(edits))
	}
}

func TestRulesNameRealFields(t *testing.T) {
	types := map[string]reflect.Type{}
	var collect func(reflect.Type)
	collect = func(goType reflect.Type) {
		for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
			goType = goType.Elem()
		}
		types[goType.Name()] = goType
		for _, member := range jsontag.Fields(goType) {
			collect(member)
		}
	}
	for _, value := range embeddable {
		collect(reflect.TypeOf(value))
	}
	for name, rules := range rulesByType {
		// Skip is left out: it may name the fields of other versions.
		keys := slices.Concat(rules.Union, slices.Collect(maps.Keys(rules.Base)), slices.Collect(maps.Keys(rules.Values)),
			slices.Collect(maps.Keys(rules.Needs)), slices.Collect(maps.Keys(rules.NotUnder)))
		for _, key := range keys {
			if jsontag.FieldType(types[name], key) == nil {
				t.Errorf("%s has no field %s", name, key)
			}
		}
	}
}

func TestAnAuthorsVariantOfAType(t *testing.T) {
	tolerations := schemaOf(reflect.TypeFor[[]corev1.Toleration]())
	tolerations.Items.Schema.Properties["tolerationSeconds"] = decode[props](t, `{type: object, required: [seconds], properties: {seconds: {type: integer}}}`)
	schema := resourceSchema(props{Type: "object", Properties: properties{"tolerations": tolerations}})
	plan := mustGenerate(t, schema, resource(t, `{}`), Options{})
	if len(plan.Scalars) != 1 {
		t.Fatalf("got %+v, want one scalar", plan.Scalars)
	}
	want := field.Object{"key": "example.com/dedicated", "effect": "NoExecute"}
	if got := at(plan.Scalars[0].Absent, "spec.tolerations[]"); !reflect.DeepEqual(got, want) {
		t.Errorf("without its seconds: got %v, want %v", got, want)
	}
}

func TestExamplesAreLaidOverTheSample(t *testing.T) {
	schema := resourceSchema(props{Type: "object", Properties: properties{
		"probe": schemaOf(reflect.TypeFor[corev1.Probe]()),
		"claim": schemaOf(reflect.TypeFor[corev1.PersistentVolumeClaimSpec]()),
	}})
	sample := resource(t, `{probe: {tcpSocket: {port: 80}}, claim: {accessModes: [ReadWriteOnce], storageClassName: standard, resources: {requests: {storage: 1Gi}}}}`)
	plan := mustGenerate(t, schema, sample, Options{})
	if e := editsOf(plan, "spec.probe")[0]; at(e.After, "spec.probe.tcpSocket") != nil {
		t.Errorf("a probe has two handlers: %v", e.After)
	}
	e := editsOf(plan, "spec.claim")[0]
	if changes := field.Changes(e.Before, e.After); len(changes) != 1 || !strings.HasSuffix(changes[0].String(), "requests.storage") {
		t.Errorf("the claim changes at %v, want only its request", changes)
	}
}
