package child

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Options configure a [Syncer].
type Options struct {
	// Name is the operator's name: a DNS label of at most 60 characters. It is
	// stored on every child, so it must stay the same from release to release.
	Name string

	// Owner is an empty object of the owners' kind. The operator's role must allow
	// get, list and watch on it.
	Owner client.Object

	// Kinds holds an empty object of each kind that a child may have, typed or
	// unstructured. Keep a kind here for as long as a child of it may need pruning.
	// The operator's role must allow get, list, watch, create, patch and delete on each.
	Kinds []client.Object

	// FormerManagers names the field managers of the operator's releases from before
	// it used this package. By default that was the name of the executable. When a
	// child is adopted their fields are taken over, so that Sync can remove them.
	FormerManagers []string

	// PruneClaims lets a PersistentVolumeClaim be deleted like any other child: when it
	// is no longer wanted, with its owner, and by [Recreate]. Without it a claim is kept,
	// and has no reference to its owner for the garbage collector to follow.
	PruneClaims bool

	// PruneVolumes does the same for a PersistentVolume.
	PruneVolumes bool

	// PruneNamespaces does the same for a Namespace. Everything in it goes with it,
	// claims included, so PruneClaims must be set too.
	PruneNamespaces bool

	// PruneCRDs does the same for a CustomResourceDefinition. Every resource of its
	// kind goes with it, and so do their dependents.
	PruneCRDs bool
}

// A Syncer manages the children of all owners of one kind. It is safe for
// concurrent use on different owners, which is how a controller calls it.
type Syncer struct {
	options   Options
	cluster   cluster.Cluster
	ownerKind schema.GroupKind
	kinds     []*kind
	memory    memory
}

// New returns a Syncer that reads from the cache of c, which is usually a manager.
// A cache that is narrowed to some namespaces or labels must still hold the owners
// and their children.
func New(ctx context.Context, c cluster.Cluster, options Options) (*Syncer, error) {
	if len(validation.IsDNS1123Label(options.Name)) > 0 || len(validation.IsQualifiedName(finalizerPrefix+options.Name)) > 0 {
		return nil, fmt.Errorf("child: Options.Name is %q, want a DNS label of at most 60 characters", options.Name)
	}
	if options.Owner == nil {
		return nil, errors.New("child: Options.Owner is not set")
	}
	if options.PruneNamespaces && !options.PruneClaims {
		return nil, errors.New("child: Options.PruneNamespaces needs Options.PruneClaims, since a Namespace takes the claims in it along")
	}
	ownerKind, err := c.GetClient().GroupVersionKindFor(options.Owner)
	if err != nil {
		return nil, fmt.Errorf("child: Options.Owner: %w", err)
	}
	s := &Syncer{options: options, cluster: c, ownerKind: ownerKind.GroupKind()}
	for _, empty := range options.Kinds {
		k, err := newKind(c.GetClient(), empty)
		if err == nil {
			err = c.GetFieldIndexer().IndexField(ctx, empty, s.index(), s.indexByOwner)
		}
		if err != nil {
			return nil, fmt.Errorf("child: Options.Kinds: %T: %w", empty, err)
		}
		k.kept, _ = options.keeps(k.GroupKind())
		s.kinds = append(s.kinds, k)
	}
	owners, err := c.GetCache().GetInformer(ctx, options.Owner)
	if err == nil {
		_, err = owners.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(gone any) {
			if name, err := toolscache.DeletionHandlingObjectToName(gone); err == nil {
				s.memory.forget(name.AsNamespacedName())
			}
		}})
	}
	if err != nil {
		return nil, fmt.Errorf("child: watching %s: %w", ownerKind.Kind, err)
	}
	return s, nil
}

// Watch makes the controller that b builds reconcile an owner whenever one of its
// children changes, in any namespace, or an object that was in a child's way does.
// Use it in place of b.Owns.
func (s *Syncer) Watch(b *builder.Builder) *builder.Builder {
	for _, k := range s.kinds {
		b = b.Watches(k.empty, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			var requests []reconcile.Request
			for _, owner := range s.memory.waitingFor(ref{k, client.ObjectKeyFromObject(obj)}) {
				requests = append(requests, reconcile.Request{NamespacedName: owner})
			}
			if owner, ok := s.markedOwner(obj); ok {
				requests = append(requests, reconcile.Request{NamespacedName: owner})
			}
			return requests
		}))
	}
	return b
}

func (s *Syncer) index() string {
	return strings.Join([]string{ownerAnnotation, s.options.Name, s.ownerKind.String()}, "/")
}

func (s *Syncer) indexByOwner(obj client.Object) []string {
	if owner, ok := s.markedOwner(obj); ok {
		return []string{owner.String()}
	}
	return nil
}

func (s *Syncer) kindOf(gvk schema.GroupVersionKind) (*kind, error) {
	i := slices.IndexFunc(s.kinds, func(k *kind) bool { return k.GroupVersionKind == gvk })
	if i < 0 {
		return nil, fmt.Errorf("kind %q of %q is not in Options.Kinds", gvk.Kind, gvk.GroupVersion())
	}
	return s.kinds[i], nil
}
