package intercept

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsapiserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/inprocess"
	"github.com/seatrial/seatrial/internal/trace"
)

// Storage wraps the API server's storage. Unlike a watch, it knows who wrote,
// misses no kind, and has seen a write by the time that its request returns.
func (ic *Interceptor) Storage(inner Storage) storage.Interface { return &store{inner, ic} }

// Storage is that of one resource.
type Storage interface {
	storage.Interface
	// Purge deletes a key, and returns the revision of that, or 0 if the key was not there.
	Purge(key string) (revision uint64)
}

type store struct {
	Storage
	interceptor *Interceptor
}

func (s *store) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	shortcuts := s.interceptor.currentShortcuts()
	// The API server skips field management for an object without managedFields, which makes each update much cheaper.
	if accessor, err := meta.Accessor(object); err == nil && (shortcuts.NoManagedFields || s.interceptor.isRecording() && callOf(ctx).fromController()) {
		accessor.SetManagedFields(nil)
	}
	if shortcuts.FastForward != nil {
		shortcuts.FastForward(ctx, object)
	}
	err := s.Storage.Create(ctx, key, object, out, ttl)
	if err == nil {
		s.wrote(ctx, key, out, false)
	}
	return err
}

func (s *store) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	inprocess.GrowStack()
	if callOf(ctx).deletesAtOnce && s.markInMemory(ctx, key, out, preconditions, update) {
		return nil
	}
	err := s.Storage.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached)
	if err == nil {
		s.wrote(ctx, key, out, false)
	}
	return err
}

// markInMemory makes the update with which a deletion begins, and stores nothing. It fails if a finalizer would keep the pod.
func (s *store) markInMemory(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions, update storage.UpdateFunc) bool {
	if s.Get(ctx, key, storage.GetOptions{}, out) != nil || preconditions.Check(key, out) != nil {
		return false
	}
	marked, _, err := update(out, storage.ResponseMeta{})
	return err == nil && marked == out && len(out.(metav1.Object).GetFinalizers()) == 0
}

func (s *store) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	err := s.Storage.Delete(ctx, key, out, preconditions, validate, cached, options)
	if err == nil {
		s.wrote(ctx, key, out, true)
	}
	return err
}

// stored is the newest revision of an object that exists.
type stored struct {
	revision
	store    *store
	key      string
	creation uint64
	// first is the number of its oldest revision, which creator wrote.
	first   uint64
	creator trace.Client
}

func (s *store) wrote(ctx context.Context, key string, object runtime.Object, deleted bool) {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return
	}
	number, _ := strconv.ParseUint(accessor.GetResourceVersion(), 10, 64)
	ic := s.interceptor
	ic.mu.Lock()
	known := ic.live[key]
	unchanged := known != nil && known.number == number && !deleted
	c := callOf(ctx)
	if unchanged {
		c.unchangedAt = storageRevision{key, number}
	}
	ic.mu.Unlock()
	if unchanged {
		return
	}
	version, err := describe(object)
	if err != nil {
		return
	}
	version.Writer, version.Deleted, version.Status = c.client, deleted, c.info.Subresource == "status"
	version.Sent = c.sent

	ic.mu.Lock()
	defer ic.mu.Unlock()
	c.changed, version.Request = true, ic.requestID(c)
	if crd, isCRD := object.(*apiextensions.CustomResourceDefinition); isCRD {
		ic.storageVersions[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = convertedTo(crd)
	}
	ic.recordVersion(s, key, revision{version, number})
}

func convertedTo(crd *apiextensions.CustomResourceDefinition) (version string) {
	for _, v := range crd.Spec.Versions {
		if v.Storage && v.Served && crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensions.WebhookConverter {
			return v.Name
		}
	}
	return ""
}

// StorageVersion is that of a kind with a conversion webhook, if it is served. It is "" for any other.
func (ic *Interceptor) StorageVersion(kind schema.GroupKind) string {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return ic.storageVersions[kind]
}

func (ic *Interceptor) recordVersion(s *store, key string, r revision) {
	ic.lastRevision = max(ic.lastRevision, r.number)
	_, wasDeleted := ic.deleted.Get(r.UID)
	switch known := ic.live[key]; {
	case r.Deleted:
		ic.deleted.Add(r.UID, nil)
		if known != nil && known.UID == r.UID {
			delete(ic.live, key)
		}
	case wasDeleted: // its deletion was recorded before this earlier write
	case known == nil || known.UID != r.UID:
		r.Created = true
		ic.creations++
		ic.live[key] = &stored{revision: r, store: s, key: key, creation: ic.creations, first: r.number, creator: r.Writer}
	case r.number < known.first: // a controller's update of the new object was recorded before its creation
		for i, earlier := range ic.versions {
			ic.versions[i].Created = earlier.Created && earlier.UID != r.UID
		}
		r.Created, known.first, known.creator = true, r.number, r.Writer
	case known.number < r.number:
		known.revision, known.store = r, s
	}
	if r.Ref.Kind == "CustomResourceDefinition" {
		ic.crdsChanged = time.Now()
	}
	if ic.meetDemands(r.Version); ic.recordingLocked() {
		r.At = time.Since(ic.began)
		ic.versions = append(ic.versions, r)
		ic.progress.version(r.Version)
	}
}

// OrphansAreReplaced reports whether the operator has made again each object that it deleted in this step
// with the policy Orphan. That is how a StatefulSet is replaced under its pods.
func (ic *Interceptor) OrphansAreReplaced() bool {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	awaited := map[scenario.Ref]bool{}
	for _, v := range ic.versions {
		switch {
		case v.Writer != trace.Operator:
		case v.Created:
			delete(awaited, v.Ref)
		case bytes.Contains(v.Object, []byte(`"`+metav1.FinalizerOrphanDependents+`"`)) && bytes.Contains(v.Object, []byte(`"deletionTimestamp"`)):
			awaited[v.Ref] = true
		}
	}
	return len(awaited) == 0
}

// describe encodes an object as a client would read it, less managedFields.
func describe(object runtime.Object) (trace.Version, error) {
	if custom, isCustom := object.(runtime.Unstructured); isCustom {
		content := maps.Clone(custom.UnstructuredContent())
		metadata, _ := content["metadata"].(map[string]any)
		content["metadata"] = maps.Clone(metadata)
		object = &unstructured.Unstructured{Object: content}
	} else {
		scheme := legacyscheme.Scheme
		kinds, _, err := scheme.ObjectKinds(object)
		if err != nil {
			scheme = apiextensionsapiserver.Scheme
			if kinds, _, err = scheme.ObjectKinds(object); err != nil {
				return trace.Version{}, err
			}
		}
		object, err = scheme.UnsafeConvertToVersion(object, schema.GroupVersions(scheme.VersionsForGroupKind(kinds[0].GroupKind())))
		if err != nil {
			return trace.Version{}, err
		}
	}
	metadata := object.(metav1.Object)
	metadata.SetManagedFields(nil)
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	encoded, err := json.Marshal(object)
	return trace.Version{
		Ref:    scenario.Ref{APIVersion: apiVersion, Kind: kind, Namespace: metadata.GetNamespace(), Name: metadata.GetName()},
		UID:    metadata.GetUID(),
		Object: encoded,
	}, err
}

// A Mark separates the objects created before it from those created after.
type Mark uint64

// Mark returns the mark for now.
func (ic *Interceptor) Mark() Mark {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return Mark(ic.creations)
}

// An Object is one that exists, in its newest version.
type Object struct {
	trace.Version
	// Creator is the client that created it.
	Creator trace.Client
	store   *store
	key     string
}

// Since returns the objects created after the mark, the oldest first.
func (ic *Interceptor) Since(mark Mark) []Object {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	var created []*stored
	for _, s := range ic.live {
		if s.creation > uint64(mark) {
			created = append(created, s)
		}
	}
	slices.SortFunc(created, func(a, b *stored) int { return cmp.Compare(a.creation, b.creation) })
	objects := make([]Object, len(created))
	for i, s := range created {
		objects[i] = Object{Version: s.Version, Creator: s.creator, store: s.store, key: s.key}
	}
	return objects
}

// ForceDelete removes an object from storage, bypassing finalizers, webhooks and grace periods. Watchers see it deleted.
func (o Object) ForceDelete() {
	number := o.store.Purge(o.key)
	ic := o.store.interceptor
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if number != 0 {
		ic.recordVersion(o.store, o.key, revision{trace.Version{Ref: o.Ref, UID: o.UID, Object: o.Object, Writer: trace.Server, Deleted: true}, number})
	} else if known := ic.live[o.key]; known != nil && known.UID == o.UID { // another's deletion is not recorded yet
		delete(ic.live, o.key)
	}
}
