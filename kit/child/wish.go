package child

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A wish is one child as it should be, marks included.
type wish struct {
	ref
	body          *unstructured.Unstructured
	sum           digest
	recreate      bool
	configs       []ref // what RestartOn's checksum is of
	plainReplicas bool  // see hasPlainReplicas
}

func isWanted(wanted []*wish, r ref) bool {
	return slices.ContainsFunc(wanted, func(w *wish) bool { return w.ref == r })
}

type digest [16]byte

func digestOf(content map[string]any) (digest, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(content)
	return digest(hash.Sum(nil)), err
}

// prepare finds every mistake in the call before any child is applied. With the first
// of them it still returns the children that have none.
func (p *pass) prepare(children []any) (wanted []*wish, mistake error) {
	seen := make(map[ref]bool, len(children))
	readers := map[ref]ref{} // by config: a workload that restarts on it
	for i, child := range children {
		err := argument{value: child}.each(func(a argument) error {
			w, err := p.wishFor(a)
			if err != nil {
				return err
			}
			if seen[w.ref] {
				return fmt.Errorf("%s is given twice", w.ref)
			}
			if reader, ok := readers[w.ref]; ok {
				return fmt.Errorf("%s must be given ahead of %s, which restarts on it", w.ref, reader)
			}
			for _, config := range w.configs {
				readers[config] = w.ref
			}
			wanted, seen[w.ref] = append(wanted, w), true
			return nil
		})
		if err != nil {
			mistake = cmp.Or[error](mistake, terminal{fmt.Errorf("child %d of %d: %w", i+1, len(children), err)})
		}
	}
	return wanted, mistake
}

func (p *pass) wishFor(a argument) (*wish, error) {
	body, err := encode(p.cluster.GetScheme(), a.value)
	if err != nil {
		return nil, err
	}
	k, err := p.kindOf(body.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if !k.namespaced {
		body.SetNamespace("")
	} else if body.GetNamespace() == "" {
		body.SetNamespace(p.owner.GetNamespace())
	}
	w := &wish{ref: ref{k, client.ObjectKeyFromObject(body)}, body: body, recreate: a.recreate, plainReplicas: hasPlainReplicas(a.value)}
	if w.key.Name == "" || k.namespaced && w.key.Namespace == "" {
		return nil, fmt.Errorf("a %s lacks its name or namespace", k.Kind)
	}
	delete(body.Object, "status")
	maps.DeleteFunc(object(body.Object["metadata"]), func(field string, _ any) bool {
		return !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}, field)
	})
	if len(a.restartOn) > 0 {
		if err := p.putChecksum(w, a.restartOn); err != nil {
			return nil, fmt.Errorf("RestartOn: %w", err)
		}
	}
	return w, p.mark(w)
}

func (p *pass) mark(w *wish) (err error) {
	metadata := object(w.body.Object["metadata"])
	put(metadata, "labels", managedByLabel, p.options.Name)
	put(metadata, "annotations", ownerAnnotation, p.ownerMark(p.owner))
	references := p.otherReferences(w.body)
	if p.needsReference(w.ref) {
		references = append(references, p.reference)
	}
	if delete(metadata, "ownerReferences"); len(references) > 0 {
		w.body.SetOwnerReferences(references)
	}
	if w.sum, err = digestOf(w.body.Object); err != nil {
		return err
	}
	public := w.sum
	if w.kind.GroupKind() == secretKind {
		// A digest of the values would let a weak password be guessed from the metadata.
		redacted := maps.Clone(w.body.Object)
		redacted["data"] = slices.Sorted(maps.Keys(object(redacted["data"])))
		public, err = digestOf(redacted)
	}
	put(metadata, "annotations", digestAnnotation, hex.EncodeToString(public[:]))
	return err
}

func put(parent map[string]any, field, key, value string) {
	if object(parent[field]) == nil {
		parent[field] = map[string]any{}
	}
	object(parent[field])[key] = value
}

func object(v any) map[string]any {
	m, _ := v.(map[string]any)
	return m
}

func list(v any) []any {
	l, _ := v.([]any)
	return l
}

func lookup(v any, path ...string) any {
	for _, field := range path {
		v = object(v)[field]
	}
	return v
}
