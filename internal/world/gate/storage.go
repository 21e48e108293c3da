package gate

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

	"github.com/seatrial/seatrial/internal/trial"
)

// Storage wraps the API server's storage. Unlike a watch, it knows who wrote,
// misses no kind, and has seen a write by the time that its request returns.
func (g *Gate) Storage(inner generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return optionsGetter{inner, g}
}

type optionsGetter struct {
	inner generic.RESTOptionsGetter
	gate  *Gate
}

func (o optionsGetter) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := o.inner.GetRESTOptions(resource, example)
	decorate := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attrs storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		inner, destroy, err := decorate(config, prefix, key, newObject, newList, attrs, trigger, indexers)
		return &store{Interface: inner, gate: o.gate, newObject: newObject}, destroy, err
	}
	return options, err
}

type store struct {
	storage.Interface
	gate      *Gate
	newObject func() runtime.Object
}

func (s *store) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	// The API server tracks no field managers for an object that has none, which spares each write to a pod much of its work.
	if accessor, err := meta.Accessor(object); err == nil && s.gate.recordsNow() && callOf(ctx).isControllers() {
		accessor.SetManagedFields(nil)
	}
	if hasten := s.gate.hastener(); hasten != nil {
		hasten(object)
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
	store *store
	key   string
	birth uint64
	// first is the number of its oldest revision, which maker wrote.
	first uint64
	maker trial.Client
}

func (s *store) wrote(ctx context.Context, key string, object runtime.Object, deleted bool) {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return
	}
	number, _ := strconv.ParseUint(accessor.GetResourceVersion(), 10, 64)
	g := s.gate
	g.mu.Lock()
	known := g.live[key]
	unchanged := known != nil && known.number == number && !deleted
	c := callOf(ctx)
	if unchanged {
		c.left = spot{key, number}
	}
	g.mu.Unlock()
	if unchanged {
		return
	}
	version, err := describe(object)
	if err != nil {
		return
	}
	version.Writer, version.Deleted, version.Status = c.client, deleted, c.info.Subresource == "status"
	version.Sent = c.sent

	g.mu.Lock()
	defer g.mu.Unlock()
	c.changed = true
	g.note(s, key, revision{version, number})
}

func (g *Gate) note(s *store, key string, r revision) {
	switch known := g.live[key]; {
	case r.Deleted:
		if known != nil && known.UID == r.UID {
			delete(g.live, key)
		}
	case known == nil || known.UID != r.UID:
		r.Created = true
		g.births++
		g.live[key] = &stored{revision: r, store: s, key: key, birth: g.births, first: r.number, maker: r.Writer}
	case r.number < known.first: // a controller saw the new object, wrote to it and reported that before its maker could
		for i, earlier := range g.versions {
			g.versions[i].Created = earlier.Created && earlier.UID != r.UID
		}
		r.Created, known.first, known.maker = true, r.number, r.Writer
	case known.number < r.number:
		known.revision, known.store = r, s
	}
	if r.Ref.Kind == "CustomResourceDefinition" {
		g.kindsChanged = time.Now()
	}
	if g.recording() {
		r.At = time.Since(g.began)
		g.versions = append(g.versions, r)
		g.progress.version(r.Version)
	}
}

// describe encodes an object as a client would read it, less managedFields.
func describe(object runtime.Object) (trial.Version, error) {
	object = object.DeepCopyObject()
	if _, custom := object.(runtime.Unstructured); !custom {
		scheme := legacyscheme.Scheme
		kinds, _, err := scheme.ObjectKinds(object)
		if err != nil {
			scheme = apiextensionsapiserver.Scheme
			if kinds, _, err = scheme.ObjectKinds(object); err != nil {
				return trial.Version{}, err
			}
		}
		object, err = scheme.UnsafeConvertToVersion(object, schema.GroupVersions(scheme.VersionsForGroupKind(kinds[0].GroupKind())))
		if err != nil {
			return trial.Version{}, err
		}
	}
	metadata := object.(metav1.Object)
	metadata.SetManagedFields(nil)
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	encoded, err := json.Marshal(object)
	return trial.Version{
		Ref:    trial.Ref{APIVersion: apiVersion, Kind: kind, Namespace: metadata.GetNamespace(), Name: metadata.GetName()},
		UID:    metadata.GetUID(),
		Object: encoded,
	}, err
}

// A Mark divides the objects made before it from those made after.
type Mark uint64

// Mark returns the mark for now.
func (g *Gate) Mark() Mark {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Mark(g.births)
}

// An Object is one that exists, in its newest version.
type Object struct {
	trial.Version
	// Maker is the client that created it.
	Maker trial.Client
	store *store
	key   string
}

// Since returns the objects made after the mark, the oldest first.
func (g *Gate) Since(mark Mark) []Object {
	g.mu.Lock()
	defer g.mu.Unlock()
	var born []*stored
	for _, s := range g.live {
		if s.birth > uint64(mark) {
			born = append(born, s)
		}
	}
	slices.SortFunc(born, func(a, b *stored) int { return cmp.Compare(a.birth, b.birth) })
	objects := make([]Object, len(born))
	for i, s := range born {
		objects[i] = Object{Version: s.Version, Maker: s.maker, store: s.store, key: s.key}
	}
	return objects
}

// Erase takes an object out of storage, past finalizers, webhooks and grace periods. Watchers see it deleted.
func (o Object) Erase(ctx context.Context) error {
	err := o.store.Delete(ctx, o.key, o.store.newObject(), nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{})
	if !storage.IsNotFound(err) {
		return err
	}
	// Two writers can report in the wrong order, and leave a deleted object in the books.
	g := o.store.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.live[o.key]; known != nil && known.UID == o.UID {
		delete(g.live, o.key)
	}
	return nil
}
