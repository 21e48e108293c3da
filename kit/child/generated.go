package child

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// KeepGenerated makes a value such as a password one that is generated once. Build the
// Secret with new values in every reconcile, and call KeepGenerated before anything else
// uses them. Each key that owner's Secret of that name already has gets its stored value
// back. Then give the Secret to [Syncer.Sync], like any other child.
//
// A key counts as new only once the API server says so, since a cache may be behind.
// All values end up in Data. To rotate one, delete its key or the Secret.
func (s *Syncer) KeepGenerated(ctx context.Context, owner client.Object, secret *corev1.Secret) error {
	if _, err := s.kindOf(corev1.SchemeGroupVersion.WithKind("Secret")); err != nil {
		return fmt.Errorf("child: %w", err)
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	secret.Data, secret.StringData = data, nil

	name := client.ObjectKey{Namespace: cmp.Or(secret.Namespace, owner.GetNamespace()), Name: secret.Name}
	for _, reader := range []client.Reader{s.cluster.GetCache(), s.cluster.GetAPIReader()} {
		stored, kept := &corev1.Secret{}, 0
		if err := reader.Get(ctx, name, stored); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("child: reading the Secret %s: %w", name, err)
		} else if standing, _ := s.standingOf(stored, owner); err != nil || standing != ours {
			continue
		}
		for key := range data {
			if value, found := stored.Data[key]; found {
				data[key], kept = value, kept+1
			}
		}
		if kept == len(data) {
			break
		}
	}
	return nil
}
