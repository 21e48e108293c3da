package intercept

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	apiextensionsapiserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Storage wraps the API server's storage. Unlike a watch, it knows who wrote,
// misses no kind, and has seen a write by the time that its request returns.
func (ic *Interceptor) Storage(inner generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return optionsGetter{inner, ic}
}

type optionsGetter struct {
	inner       generic.RESTOptionsGetter
	interceptor *Interceptor
}

func (o optionsGetter) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := o.inner.GetRESTOptions(resource, example)
	decorate := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attrs storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		inner, destroy, err := decorate(config, prefix, key, newObject, newList, attrs, trigger, indexers)
		return &store{Interface: inner, interceptor: o.interceptor, newObject: newObject}, destroy, err
	}
	return options, err
}

type store struct {
	storage.Interface
	interceptor *Interceptor
	newObject   func() runtime.Object
}

func (s *store) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	// The API server skips field management for an object without managedFields, which makes writes to pods much cheaper.
	if accessor, err := meta.Accessor(object); err == nil && s.interceptor.isRecording() && callOf(ctx).fromController() {
		accessor.SetManagedFields(nil)
	}
	if fastForward := s.interceptor.fastForwarder(); fastForward != nil {
		fastForward(object)
	}
	err := s.Interface.Create(ctx, key, object, out, ttl)
	if err == nil {
		s.wrote(ctx, key, out, false)
	}
	return err
}

func (s *store) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	err := s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached)
	if err == nil {
		s.wrote(ctx, key, out, false)
	}
	return err
}

func (s *store) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	err := s.Interface.Delete(ctx, key, out, preconditions, validate, cached, options)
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
	ic.recordVersion(s, key, revision{version, number})
}

func (ic *Interceptor) recordVersion(s *store, key string, r revision) {
	switch known := ic.live[key]; {
	case r.Deleted:
		if known != nil && known.UID == r.UID {
			delete(ic.live, key)
		}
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
	if ic.recordingLocked() {
		r.At = time.Since(ic.began)
		ic.versions = append(ic.versions, r)
		ic.progress.version(r.Version)
	}
}

// describe encodes an object as a client would read it, less managedFields.
func describe(object runtime.Object) (trace.Version, error) {
	object = object.DeepCopyObject()
	if _, custom := object.(runtime.Unstructured); !custom {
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
func (o Object) ForceDelete(ctx context.Context) error {
	err := o.store.Delete(ctx, o.key, o.store.newObject(), nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{})
	if !storage.IsNotFound(err) {
		return err
	}
	// Two writes can be recorded out of order, which leaves a deleted object listed as live.
	ic := o.store.interceptor
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if known := ic.live[o.key]; known != nil && known.UID == o.UID {
		delete(ic.live, o.key)
	}
	return nil
}
