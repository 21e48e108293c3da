package plan

import (
	_ "embed"
	"reflect"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/jsontag"
)

// embeddable are the types that examples.yaml describes. Of two that fit a
// schema equally well, the first wins.
var embeddable = []any{
	corev1.Toleration{}, corev1.Affinity{}, corev1.NodeAffinity{}, corev1.PodAffinity{}, corev1.PodAntiAffinity{},
	corev1.NodeSelector{}, corev1.TopologySpreadConstraint{}, corev1.ResourceRequirements{},
	corev1.Probe{}, corev1.Lifecycle{}, corev1.EnvVar{}, corev1.EnvFromSource{},
	corev1.VolumeSource{}, corev1.Volume{}, corev1.VolumeMount{}, corev1.EmptyDirVolumeSource{},
	corev1.SecretVolumeSource{}, corev1.ConfigMapVolumeSource{},
	corev1.SecurityContext{}, corev1.PodSecurityContext{}, corev1.Container{},
	corev1.ContainerPort{}, corev1.ServicePort{}, corev1.ServiceSpec{},
	corev1.PersistentVolumeClaim{}, corev1.PersistentVolumeClaimSpec{},
	corev1.LocalObjectReference{}, corev1.SecretKeySelector{}, metav1.LabelSelector{}, metav1.ObjectMeta{},
	corev1.HostAlias{}, corev1.PodDNSConfig{}, corev1.PodSpec{}, corev1.PodTemplateSpec{},
	appsv1.StatefulSetSpec{}, appsv1.DeploymentSpec{}, appsv1.DeploymentStrategy{}, appsv1.StatefulSetUpdateStrategy{}, appsv1.DaemonSetUpdateStrategy{},
	networkingv1.IngressTLS{},
}

// typeExamples is an entry of examples.yaml, which explains the fields.
type typeExamples struct {
	Signature []string       `json:"signature"`
	Named     *regexp.Regexp `json:"named"`
	Opaque    *regexp.Regexp `json:"opaque"`
	InList    bool           `json:"inList"`
	Examples  []any          `json:"examples"`
}

// typeRules is an entry of leaves.yaml, which explains the fields.
type typeRules struct {
	Base     field.Object              `json:"base"`
	Union    []string                  `json:"union"`
	Values   map[string][]any          `json:"values"`
	Needs    map[string]field.Object   `json:"needs"`
	NotUnder map[string]*regexp.Regexp `json:"notUnder"`
	Skip     []string                  `json:"skip"`
}

var (
	//go:embed examples.yaml
	examplesYAML []byte
	//go:embed leaves.yaml
	leavesYAML []byte

	examplesByType = mustDecode[typeExamples](examplesYAML)
	rulesByType    = mustDecode[typeRules](leavesYAML)
)

func mustDecode[T any](data []byte) map[string]T {
	var byType map[string]T
	data, err := yaml.YAMLToJSONStrict(data)
	if err == nil {
		err = json.Unmarshal(data, &byType)
	}
	if err != nil {
		panic(err)
	}
	return byType
}

// recognise returns the Kubernetes type, or list of one, that a schema was
// generated from, or nil.
func recognise(key string, schema *structural.Structural) reflect.Type {
	if schema.Items != nil {
		if t := recognise(key, schema.Items); t != nil {
			return reflect.SliceOf(t)
		}
	}
	if schema.Type != "object" {
		return nil
	}
	var best reflect.Type
	bestScore := 0
	for _, value := range embeddable {
		if score := similarity(key, schema, reflect.TypeOf(value)); score > bestScore {
			best, bestScore = reflect.TypeOf(value), score
		}
	}
	return best
}

// similarity is 0 unless schema can be t. It tolerates the fields that an older
// version lacks, and a few that a newer one or the author has added.
func similarity(key string, schema *structural.Structural, t reflect.Type) int {
	known := examplesByType[t.Name()]
	if len(schema.Properties) == 0 {
		if schema.XPreserveUnknownFields && known.Opaque != nil && known.Opaque.MatchString(key) {
			return 1
		}
		return 0
	}
	if len(known.Signature) == 0 || !all(known.Signature, func(path string) bool { return shares(schema, t, strings.Split(path, ".")) }) {
		return 0
	}
	shared := 0
	for name := range schema.Properties {
		if shares(schema, t, []string{name}) {
			shared++
		}
	}
	switch {
	case shared*4 < len(schema.Properties)*3:
		return 0
	case known.Named == nil:
		return 2 * shared
	case known.Named.MatchString(key):
		return 2*shared + 1
	default:
		return 0
	}
}

// shares reports whether schema and t have the same shape all along a path.
func shares(schema *structural.Structural, t reflect.Type, path []string) bool {
	if len(path) == 0 {
		return true
	}
	member, ok := schema.Properties[path[0]]
	if !ok {
		return false
	}
	memberType := jsontag.FieldType(t, path[0])
	return memberType != nil && hasShapeOf(&member, memberType) && shares(&member, memberType, path[1:])
}

func hasShapeOf(schema *structural.Structural, t reflect.Type) bool {
	switch t = jsontag.Indirect(t); t.Kind() {
	case reflect.Struct:
		if t.Name() == "Quantity" || t.Name() == "IntOrString" || t.Name() == "Time" {
			return schema.Type != "object" && schema.Type != "array"
		}
		return schema.Type == "object" && valueSchema(schema) == nil
	case reflect.Map:
		return valueSchema(schema) != nil
	case reflect.Slice:
		return schema.Items != nil && hasShapeOf(schema.Items, t.Elem())
	case reflect.Bool:
		return schema.Type == "boolean"
	case reflect.String:
		return schema.Type == "string"
	default:
		return schema.Type == "integer"
	}
}

// typeName returns the name of the Kubernetes type at s, or "".
func (s *schemaNode) typeName() string {
	if s.kubeType == nil {
		return ""
	}
	return jsontag.Indirect(s.kubeType).Name()
}

func (s *schemaNode) rules() typeRules { return rulesByType[s.typeName()] }

// isUnusable reports whether Kubernetes would refuse s, or a parent of it, in
// any resource that we can generate.
func (s *schemaNode) isUnusable() bool {
	for _, at := range s.ancestry() {
		rules := at.parent.rules()
		if not := rules.NotUnder[at.key]; not != nil && not.MatchString(at.parent.name) {
			return true
		}
		if slices.Contains(rules.Skip, at.key) {
			return true
		}
	}
	return false
}
