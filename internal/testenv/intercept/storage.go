package intercept

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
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
func (ic *Interceptor) Storage(inner generic.RESTOptionsGetter, purge Purge) generic.RESTOptionsGetter {
	return optionsGetter{inner, ic, purge}
}

// Purge deletes a key from etcd, and returns the revision of that, or 0 if the key was not there.
type Purge func(ctx context.Context, key string) (revision uint64, err error)

type optionsGetter struct {
	inner       generic.RESTOptionsGetter
	interceptor *Interceptor
	purge       Purge
}

func (o optionsGetter) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := o.inner.GetRESTOptions(resource, example)
	decorate := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attrs storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		inner, destroy, err := decorate(config, prefix, key, newObject, newList, attrs, trigger, indexers)
		return &store{Interface: inner, interceptor: o.interceptor, purge: o.purge, prefix: config.Prefix}, destroy, err
	}
	return options, err
}

type store struct {
	storage.Interface
	interceptor *Interceptor
	purge       Purge
	// prefix stands before each key in etcd.
	prefix string
}

func (s *store) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	// The API server skips field management for an object without managedFields, which makes writes to pods much cheaper.
	if accessor, err := meta.Accessor(object); err == nil && s.interceptor.isRecording() && callOf(ctx).fromController() {
		accessor.SetManagedFields(nil)
	}
	if fastForward := s.interceptor.fastForwarder(); fastForward != nil {
		fastForward(ctx, object)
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
	number, err := o.store.purge(ctx, path.Join("/", o.store.prefix, o.key))
	if err != nil {
		return err
	}
	ic := o.store.interceptor
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if number != 0 {
		ic.recordVersion(o.store, o.key, revision{trace.Version{Ref: o.Ref, UID: o.UID, Object: o.Object, Writer: trace.Server, Deleted: true}, number})
	} else if known := ic.live[o.key]; known != nil && known.UID == o.UID { // another's deletion is not recorded yet
		delete(ic.live, o.key)
	}
	return nil
}
