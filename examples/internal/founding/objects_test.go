package founding

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

type object = *unstructured.Unstructured

const readyPath = `{.status.conditions[?(@.type=="Ready")]['observedGeneration','status','reason']}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	err := check()
	for start := time.Now(); err != nil && time.Since(start) < time.Minute; err = check() {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, err)
}

func load(t *testing.T, file string) []object {
	text, err := os.ReadFile(file)
	must(t, err)
	var objects []object
	for document := range strings.SplitSeq(strings.TrimPrefix(string(text), "---\n"), "\n---\n") {
		u := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(document), u))
		objects = append(objects, u)
	}
	return objects
}

// sample returns an example's sample, yet to be created, in a new namespace.
func sample(t *testing.T, dir string) object {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: dir}}
	must(t, admin.Create(t.Context(), namespace))
	u := load(t, filepath.Join(examples, dir, "sample.yaml"))[0]
	u.SetNamespace(namespace.Name)
	return u
}

func create(t *testing.T, u object) object {
	t.Helper()
	must(t, admin.Create(t.Context(), u))
	return u
}

func named(kind, namespace, name string) object {
	version := "apps/v1"
	if kind == "Service" || kind == "ConfigMap" || kind == "Pod" {
		version = "v1"
	}
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": version, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}}}
}

func tryEdit(t *testing.T, u object, patch string) error {
	text, err := yaml.YAMLToJSON([]byte(patch))
	must(t, err)
	return admin.Patch(t.Context(), u, client.RawPatch(types.MergePatchType, text))
}

func edit(t *testing.T, u object, patch string) {
	t.Helper()
	must(t, tryEdit(t, u, patch))
}

func expectRefused(t *testing.T, err error, because string) {
	t.Helper()
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), because) {
		t.Errorf("got %v, want it refused with %q", err, because)
	}
}

// at prints a JSONPath of u, as kubectl would.
func at(t *testing.T, u object, path string) string {
	printer, out := jsonpath.New("").AllowMissingKeys(true), &strings.Builder{}
	must(t, printer.Parse(path))
	if err := printer.Execute(out, u.Object); err != nil {
		return err.Error()
	}
	return out.String()
}

// await refreshes u until it has want at path.
func await(t *testing.T, u object, path, want string) {
	t.Helper()
	eventually(t, func() error {
		if err := admin.Get(t.Context(), client.ObjectKeyFromObject(u), u); err != nil {
			return err
		}
		if got := at(t, u, path); got != want {
			return fmt.Errorf("%s %s has %q at %s, want %q; its status is %v", u.GetKind(), u.GetName(), got, path, want, u.Object["status"])
		}
		return nil
	})
}

func awaitReady(t *testing.T, u object) {
	t.Helper()
	await(t, u, readyPath, fmt.Sprint(u.GetGeneration(), " True Stable"))
}

func awaitGone(t *testing.T, u object) {
	t.Helper()
	eventually(t, func() error {
		if err := admin.Get(t.Context(), client.ObjectKeyFromObject(u), u); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New(u.GetKind() + " " + u.GetName() + " stays")
	})
}

// expectLongestName creates u with a name of that length, and not with a longer one.
func expectLongestName(t *testing.T, u object, length int) {
	t.Helper()
	u.SetName(strings.Repeat("n", length+1))
	expectRefused(t, admin.Create(t.Context(), u), "the name must")
	u.SetName(strings.Repeat("n", length))
	awaitReady(t, create(t, u))
}
