package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/scenario"
)

func decode(document json.RawMessage) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(document)
}

func refOf(object *unstructured.Unstructured) scenario.Ref {
	return scenario.Ref{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// resource returns the client for an object, and its namespace: the fallback
// if it names none, and "" if its kind has none.
func (tc *testCluster) resource(ref scenario.Ref, fallback string) (dynamic.ResourceInterface, string, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := tc.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		tc.mapper.Reset()
		mapping, err = tc.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, "", err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return tc.dynamic.Resource(mapping.Resource), "", nil
	}
	if ref.Namespace == "" {
		ref.Namespace = fallback
	}
	return tc.dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), ref.Namespace, nil
}

// inNamespace calls write. If the namespace is missing, it creates it and calls write again.
func (tc *testCluster) inNamespace(ctx context.Context, namespace string, write func() error) error {
	err := write()
	if namespace == "" || !apierrors.IsNotFound(err) {
		return err
	}
	missing := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	if _, err := tc.client.CoreV1().Namespaces().Create(ctx, missing, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err := tc.awaitNamespace(ctx, namespace); err != nil {
		return err
	}
	return write()
}

// awaitNamespace waits for the ServiceAccount without which a namespace can have no pods.
func (c *cluster) awaitNamespace(ctx context.Context, namespace string) error {
	accounts := c.Informers.Core().V1().ServiceAccounts().Lister().ServiceAccounts(namespace)
	return eventually(ctx, time.Minute, func() error {
		_, err := accounts.Get("default")
		return err
	})
}

// eventually calls try until it succeeds, and returns its last error if it never does.
func eventually(ctx context.Context, limit time.Duration, try func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if err != nil && last != nil {
		return fmt.Errorf("after %s: %w", limit, last)
	}
	return err
}
