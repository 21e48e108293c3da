package hazard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

type object = *unstructured.Unstructured

// A Subject is a library, running.
type Subject struct {
	Library
	Process *Process
	Sync    Sync
	t       testing.TB
	admin   client.Client
}

// Start runs the library until the end of the test.
func Start(t testing.TB, library Library) *Subject {
	s := &Subject{Library: library, t: t, admin: testcluster.Client(t)}
	s.restart()
	return s
}

func (s *Subject) restart() {
	if s.Process != nil {
		s.Process.Stop()
	}
	s.Process = StartProcess(s.t, cache.Options{})
	var err error
	s.Sync, err = s.Start(s.Process)
	testcluster.Must(s.t, err)
}

// A Trial is one owner, in a namespace of its own.
type Trial struct {
	*Subject
	t        testing.TB
	Owner    *corev1.ConfigMap
	recreate bool
	touched  []object
}

// NewTrial creates an owner.
func (s *Subject) NewTrial(t testing.TB) *Trial {
	x := &Trial{Subject: s, t: t}
	x.Owner = x.newOwner(testcluster.Namespace(t, s.admin), "owner")
	return x
}

func (x *Trial) newOwner(namespace, name string) *corev1.ConfigMap {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	x.must(x.admin.Create(context.Background(), owner))
	return owner
}

func (x *Trial) must(err error) {
	x.t.Helper()
	testcluster.Must(x.t, err)
}

// Object parses YAML, with each further argument merged in, into the owner's namespace.
func (x *Trial) Object(base string, patches ...string) object {
	u := Parse(x.t, base, patches...)
	if u.GetNamespace() == "" && !slices.Contains([]string{"ClusterRole", "CustomResourceDefinition", "Namespace", "PersistentVolume"}, u.GetKind()) {
		u.SetNamespace(x.Owner.Namespace)
	}
	return u
}

// Parse reads YAML, with each further argument applied as a JSON merge patch.
func Parse(t testing.TB, base string, patches ...string) object {
	t.Helper()
	text := toJSON(t, base)
	for _, patch := range patches {
		var err error
		text, err = jsonpatch.MergePatch(text, toJSON(t, patch))
		testcluster.Must(t, err)
	}
	u := &unstructured.Unstructured{}
	testcluster.Must(t, u.UnmarshalJSON(text))
	return u
}

func toJSON(t testing.TB, text string) []byte {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	testcluster.Must(t, err)
	return converted
}

// Try reconciles once, with a cache that has caught up.
func (x *Trial) Try(children ...object) error {
	owner := x.Object(configMap)
	owner.SetName(x.Owner.Name)
	x.touched = append(x.touched, children...)
	for _, u := range append([]object{owner}, x.touched...) {
		testcluster.Eventually(x.t, func() error { return x.caughtUp(u) })
	}
	request := Request{Owner: &corev1.ConfigMap{}, Recreate: x.recreate}
	x.must(x.Process.GetCache().Get(context.Background(), client.ObjectKeyFromObject(owner), request.Owner))
	for _, u := range children {
		request.Children = append(request.Children, u.DeepCopy())
	}
	return x.Sync(context.Background(), request)
}

func (x *Trial) caughtUp(u object) error {
	want := ""
	if live := x.Get(u); live != nil && live.GetLabels()[Uncached] == "" {
		want = live.GetResourceVersion()
	}
	typed, err := x.Process.GetScheme().New(u.GroupVersionKind())
	x.must(err)
	cached := typed.(client.Object)
	x.must(client.IgnoreNotFound(x.Process.GetCache().Get(context.Background(), client.ObjectKeyFromObject(u), cached)))
	if cached.GetResourceVersion() != want {
		return fmt.Errorf("the cache has %s %s at version %q, want %q", u.GetKind(), u.GetName(), cached.GetResourceVersion(), want)
	}
	return nil
}

// outcome reconciles as a controller would: again, after a conflict.
func (x *Trial) outcome(children ...object) error {
	err := x.Try(children...)
	for retries := 10; apierrors.IsConflict(err) && retries > 0; retries-- {
		err = x.Try(children...)
	}
	return err
}

func (x *Trial) sync(children ...object) {
	err := x.outcome(children...)
	expect(err == nil, "%v", err)
}

// Get reads from the API server, and returns nil if there is no such object.
func (x *Trial) Get(u object) object {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(u.GroupVersionKind())
	err := x.admin.Get(context.Background(), client.ObjectKeyFromObject(u), live)
	if apierrors.IsNotFound(err) {
		return nil
	}
	x.must(err)
	return live
}

func (x *Trial) gone(u object) bool {
	live := x.Get(u)
	return live == nil || live.GetDeletionTimestamp() != nil
}

func (x *Trial) createAs(manager string, u object) object {
	created := u.DeepCopy()
	x.must(x.admin.Create(context.Background(), created, client.FieldOwner(manager)))
	return created
}

func (x *Trial) editAs(manager string, u object, patch string) {
	x.must(x.admin.Patch(context.Background(), u.DeepCopy(), client.RawPatch(types.MergePatchType, toJSON(x.t, patch)), client.FieldOwner(manager)))
}

const absent = "null"

// has expects the value, in YAML, at a dotted path of the live object.
func (x *Trial) has(u object, path, want string) {
	live := x.Get(u)
	expect(live != nil, "%s %s does not exist", u.GetKind(), u.GetName())
	var value any = live.Object
	for step := range strings.SplitSeq(path, ".") {
		items, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			value = items[i]
		}
	}
	got, err := json.Marshal(value)
	x.must(err)
	expect(string(got) == string(toJSON(x.t, want)), "%s is %s, want %s", path, got, want)
}

func referTo(owner client.Object, controller bool) string {
	return fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: %s, uid: %s, controller: %t}]}", owner.GetName(), owner.GetUID(), controller)
}

const managedBy = "metadata: {labels: {app.kubernetes.io/managed-by: " + Operator + "}}"

// The children that rows start from. Deployment has no pods, to keep the cluster quiet.
const (
	Service    = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: ClusterIP, selector: {app: web}, ports: [{name: http, port: 80}]}}`
	Deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`
	configMap   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: "1"}}`
	secret      = `{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {a: "1", b: "2"}}`
	volumeClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`

	// Patches of Deployment.
	asStatefulSet = `{kind: StatefulSet, spec: {serviceName: web, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	otherSelector = `spec: {selector: {matchLabels: {app: other}}, template: {metadata: {labels: {app: other}}}}`
)

func pod(fields string) string { return "spec: {template: {spec: {" + fields + "}}}" }

func container(fields string) string {
	return pod(`containers: [{name: web, image: "web:1", ` + fields + "}]")
}
