package runner

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/pki"
)

const (
	standInValue  = "stand-in-value"
	standInDriver = "example.com/simulated"
)

var standInLogin = map[string]string{"username": "stand-in-user", "password": "stand-in-password", "token": "stand-in-token"}

// usualSecret has the keys that operators take for granted. It is the same all through a run, since children may copy it.
var usualSecret = sync.OnceValue(func() field.Object {
	data := field.Object{}
	for key, value := range standInLogin {
		data[key] = []byte(value)
	}
	if authority, err := pki.NewAuthority(); err == nil {
		data["ca.crt"] = authority.PEM
		data["tls.crt"], data["tls.key"], _ = authority.Issue("stand-in", "stand-in.example.com") // without them, more cases are inconclusive
	}
	return data
})

// standInBodies are the stand-ins of each kind, but for their kind, metadata and keys.
var standInBodies = map[string]field.Object{
	"Secret":         {"apiVersion": "v1"},
	"ConfigMap":      {"apiVersion": "v1"},
	"ServiceAccount": {"apiVersion": "v1"},
	"PersistentVolumeClaim": {"apiVersion": "v1", "spec": field.Object{
		"accessModes": []any{"ReadWriteOnce"}, "resources": field.Object{"requests": field.Object{"storage": "1Gi"}},
	}},
	"StorageClass":          {"apiVersion": "storage.k8s.io/v1", "provisioner": standInDriver, "allowVolumeExpansion": true},
	"VolumeAttributesClass": {"apiVersion": "storage.k8s.io/v1", "driverName": standInDriver, "parameters": field.Object{"tier": "stand-in"}},
	"PriorityClass":         {"apiVersion": "scheduling.k8s.io/v1", "value": 1000},
	"RuntimeClass":          {"apiVersion": "node.k8s.io/v1", "handler": "runc"},
	"IngressClass":          {"apiVersion": "networking.k8s.io/v1", "spec": field.Object{"controller": standInDriver}},
}

func isClass(kind string) bool { return strings.HasSuffix(kind, "Class") }

// prerequisites are the objects that must exist beside a sample: those of the sample files, and stand-ins for the rest.
type prerequisites struct {
	// before and after are the other objects of the sample files, and given the same objects decoded.
	before, after []json.RawMessage
	given         []field.Object
	// defined are the objects of the test cluster, the manifests and the sample files.
	defined sets.Set[scenario.Ref]
	// managed are the resources that a role in the manifests names and may create.
	managed sets.Set[string]
}

func prerequisitesOf(p *project.Project, sample project.Sample) prerequisites {
	pre := prerequisites{before: sample.Before, after: sample.After, managed: sets.New[string](), defined: sets.New(
		scenario.Ref{Kind: "StorageClass", Name: scenario.DefaultStorageClass}, scenario.Ref{Kind: "StorageClass", Name: scenario.OtherStorageClass},
	)}
	for _, document := range slices.Concat(sample.Before, sample.After) {
		object := field.Decode(document)
		pre.given = append(pre.given, object)
		pre.defined.Insert(identityOf(object))
	}
	for _, document := range p.Current.Objects() {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Rules    []rbacv1.PolicyRule
		}
		_ = json.Unmarshal(document, &object) // the rules of a kind that is no role do not matter
		if isClass(object.Kind) {
			pre.defined.Insert(scenario.Ref{Kind: object.Kind, Name: object.Metadata.Name})
		}
		for _, rule := range object.Rules {
			if sets.New(rule.Verbs...).HasAny("create", rbacv1.VerbAll) {
				pre.managed.Insert(rule.Resources...)
			}
		}
	}
	return pre
}

// identityOf leaves out the version, and the namespace of a class.
func identityOf(object field.Object) scenario.Ref {
	text := func(keys ...string) string {
		value, _ := field.Get(object, field.Keys(keys...))
		text, _ := value.(string)
		return text
	}
	ref := scenario.Ref{Kind: text("kind"), Name: text("metadata", "name")}
	if !isClass(ref.Kind) {
		ref.Namespace = text("metadata", "namespace")
	}
	return ref
}

// A standIn is an object that a resource names, and that nothing defines. Or it is one of the sample files with more keys.
type standIn struct {
	plan.Need
	object field.Object
}

func (p prerequisites) standInsFor(resource field.Object) (standIns []standIn) {
	for _, need := range plan.Needs(resource) {
		object := field.With(standInBodies[need.Kind], field.Keys("metadata", "name"), need.Name)
		object["kind"] = need.Kind
		if namespace := identityOf(resource).Namespace; namespace != "" && !isClass(need.Kind) {
			object = field.With(object, field.Keys("metadata", "namespace"), namespace)
		}
		switch {
		case len(need.Keys) > 0 && !need.MadeUp:
			if object = p.givenAs(identityOf(object)); object == nil || object["immutable"] == true {
				continue
			}
		case p.defined.Has(identityOf(object)) || need.Kind == "PriorityClass" && strings.HasPrefix(need.Name, "system-"):
			continue
		case need.Kind == "Secret":
			object["data"] = usualSecret()
		case isClass(need.Kind):
			if plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: need.Kind}); p.managed.Has(plural.Resource) {
				need.Maker = plan.ByEither
			}
		}
		standIns = append(standIns, standIn{need, withKeys(object, need.Keys)})
	}
	return standIns
}

// givenAs returns an object of the sample files, or nil.
func (p prerequisites) givenAs(identity scenario.Ref) field.Object {
	if i := slices.IndexFunc(p.given, func(object field.Object) bool { return identityOf(object) == identity }); i >= 0 {
		return p.given[i]
	}
	return nil
}

func withKeys(object field.Object, keys []string) field.Object {
	var value any = standInValue
	if object["kind"] == "Secret" {
		value = []byte(standInValue)
	}
	for _, key := range keys {
		if _, found := field.Get(object, field.Keys("data", key)); !found {
			object = field.With(object, field.Keys("data", key), value)
		}
	}
	return object
}
