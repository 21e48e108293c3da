package testenv

import (
	"context"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
)

const installManager = "seatrial-install"

// An applier does a client-side apply, as kubectl and Helm 3 do. A server-side one rejects a list with a doubled
// key, such as a variable that is set twice. Like Helm it remembers what it applied, since kubectl's annotation
// cannot hold a large CRD.
type applier struct {
	mu          sync.Mutex
	lastApplied map[types.UID][]byte
}

func (a *applier) apply(ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	modified, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	live, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		live, err = resource.Create(ctx, object, metav1.CreateOptions{FieldManager: installManager})
		if err == nil {
			a.remember(live, modified)
		}
		if !apierrors.IsAlreadyExists(err) {
			return err
		}
		// A controller was quicker, as with the ServiceAccount default of a new namespace.
		live, err = resource.Get(ctx, object.GetName(), metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	current, err := live.MarshalJSON()
	if err != nil {
		return err
	}
	patchType, patch, err := threeWayPatch(object.GroupVersionKind(), a.lastApplied[live.GetUID()], modified, current)
	if err != nil {
		return err
	}
	if _, err = resource.Patch(ctx, object.GetName(), patchType, patch, metav1.PatchOptions{FieldManager: installManager}); err == nil {
		a.remember(live, modified)
	}
	return err
}

func (a *applier) remember(live metav1.Object, applied []byte) {
	if a.lastApplied == nil {
		a.lastApplied = map[types.UID][]byte{}
	}
	a.lastApplied[live.GetUID()] = applied
}

// threeWayPatch sets what is in modified, removes what only original has, and keeps what others have added to current.
func threeWayPatch(kind schema.GroupVersionKind, original, modified, current []byte) (types.PatchType, []byte, error) {
	typed, err := scheme.Scheme.New(kind)
	// A custom resource takes no strategic patch, and none can be made of a CRD's schema.
	if err != nil || kind.Group == apiextensionsv1.GroupName {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	mergeKeys, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, mergeKeys, true)
	return types.StrategicMergePatchType, patch, err
}
