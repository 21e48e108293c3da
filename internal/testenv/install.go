package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/certmanager"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A phase is when a manifest is applied.
type phase int

const (
	definitions phase = iota
	accounts
	workloads
	// webhooks come last: until the operator runs, they would reject its own pod.
	webhooks
)

func phaseOf(manifest json.RawMessage) phase {
	var object metav1.TypeMeta
	_ = json.Unmarshal(manifest, &object) // decode reports it
	switch object.Kind {
	case "CustomResourceDefinition", "Namespace":
		return definitions
	case "Deployment", "StatefulSet", "DaemonSet", "Job":
		return workloads
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		return webhooks
	}
	return accounts
}

// installAllButWebhooks goes in Helm's order. Like Helm without --wait, it runs the post-hooks before the operator is ready.
func (tc *testCluster) installAllButWebhooks(ctx context.Context, installation protocol.Installation) error {
	if err := tc.install(ctx, installation.Manifests, definitions); err != nil {
		return err
	}
	if err := tc.runHooks(ctx, installation.PreHooks); err != nil {
		return err
	}
	if err := tc.install(ctx, installation.Manifests, accounts, workloads); err != nil {
		return err
	}
	for _, ref := range installation.Removed {
		if err := tc.uninstall(ctx, ref); err != nil {
			return fmt.Errorf("deleting %s, which only the previous release's chart has: %w", ref, err)
		}
	}
	return tc.runHooks(ctx, installation.PostHooks)
}

// uninstall deletes an object if it is there.
func (tc *testCluster) uninstall(ctx context.Context, ref scenario.Ref) error {
	resource, _, err := tc.resource(ref, metav1.NamespaceDefault)
	if err == nil {
		err = resource.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	if isAbsent(err) {
		return nil
	}
	return err
}

// getInstalled returns an object of the manifests as the cluster has it.
func (tc *testCluster) getInstalled(ctx context.Context, ref scenario.Ref) (*unstructured.Unstructured, error) {
	resource, _, err := tc.resource(ref, metav1.NamespaceDefault)
	if err != nil {
		return nil, err
	}
	return resource.Get(ctx, ref.Name, metav1.GetOptions{})
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// install applies the manifests of the given phases.
func (tc *testCluster) install(ctx context.Context, manifests []json.RawMessage, phases ...phase) error {
	for _, current := range phases {
		var crds []string
		for _, manifest := range manifests {
			if phaseOf(manifest) != current {
				continue
			}
			object, err := decode(manifest)
			if err != nil {
				return err
			}
			if err := tc.installObject(ctx, object); err != nil {
				return fmt.Errorf("applying %s of the manifests: %w", refOf(object), err)
			}
			if object.GetKind() == "CustomResourceDefinition" {
				crds = append(crds, object.GetName())
			}
		}
		for _, name := range crds { // afterwards, so that discovery is fetched once for all
			if err := eventually(ctx, 30*time.Second, func() error { return tc.establish(ctx, name) }); err != nil {
				return fmt.Errorf("the CustomResourceDefinition %s of the manifests: %w", name, err)
			}
		}
	}
	return nil
}

func (tc *testCluster) installObject(ctx context.Context, object *unstructured.Unstructured) error {
	resource, namespace, err := tc.resource(refOf(object), metav1.NamespaceDefault)
	if meta.IsNoMatchError(err) {
		tc.note(fmt.Sprintf("%s was skipped: the cluster has no kind %s in %s. If the operator needs it, add its CRD with --install.",
			refOf(object), object.GetKind(), object.GetAPIVersion()))
		return nil
	}
	if err != nil {
		return err
	}
	object.SetNamespace(namespace)
	if object.GetKind() == "CustomResourceDefinition" && !tc.setup.Kept {
		dropDescriptions(object.Object["spec"], false)
	}
	certmanager.Inject(object, tc.Authority.PEM) // mostly the CA that it will have, which saves a second write
	return tc.inNamespace(ctx, namespace, func() error { return tc.applier.apply(ctx, resource, object) })
}

// dropDescriptions removes a schema's descriptions, which are most of a large CRD and affect no request.
// Outside a schema, as in a default value, "description" is an ordinary key and stays.
func dropDescriptions(value any, schema bool) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			dropDescriptions(item, schema)
		}
	}
	members, _ := value.(map[string]any)
	for key, member := range members {
		switch {
		case !schema:
			dropDescriptions(member, key == "openAPIV3Schema")
		case key == "description":
			delete(members, key)
		case key == "items" || key == "additionalProperties":
			dropDescriptions(member, true)
		case key == "properties":
			properties, _ := member.(map[string]any)
			for _, property := range properties {
				dropDescriptions(property, true)
			}
		}
	}
}

// establish succeeds once a CRD is served. It backdates the Established condition,
// because the API server delays each create by 2 s while that condition is recent.
func (tc *testCluster) establish(ctx context.Context, name string) error {
	crds := apiextensionsclient.NewForConfigOrDie(tc.Config(trace.User)).ApiextensionsV1().CustomResourceDefinitions()
	crd, err := crds.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !apiextensionshelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return errors.New("it is not established")
	}
	if since := &apiextensionshelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime; time.Since(since.Time) < time.Minute {
		*since = metav1.NewTime(since.Add(-time.Hour))
		if _, err := crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			ref := scenario.Ref{APIVersion: crd.Spec.Group + "/" + version.Name, Kind: crd.Spec.Names.Kind}
			if _, _, err := tc.resource(ref, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tc *testCluster) note(text string) {
	if !slices.Contains(tc.notes, text) {
		tc.notes = append(tc.notes, text)
	}
}
