package memstore

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

// GetList implements [storage.Interface].
func (s *Store) GetList(_ context.Context, key string, opts storage.ListOptions, list runtime.Object) error {
	key, err := storage.PrepareKey(s.prefix, key, opts.Recursive)
	if err != nil {
		return err
	}
	wanted, firstKey, err := storage.ValidateListOptions(key, versioner, opts)
	if err != nil {
		return err
	}
	entries, revision, err := s.list(keyRange{key, opts.Recursive}, uint64(wanted), opts.ResourceVersion)
	if errors.Is(err, errCompacted) {
		return tooOld(key, firstKey)
	} else if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.key < firstKey })

	items, read := []runtime.Object{}, 0
	var lastKey string
	for limit := int(opts.Predicate.Limit); read < len(entries) && (limit <= 0 || len(items) < limit); read++ {
		object, err := s.shared(entries[read])
		if err != nil {
			return err
		}
		if lastKey = entries[read].key; matches(opts.Predicate, object) {
			items = append(items, object.DeepCopyObject())
		}
	}
	token, remaining, err := storage.PrepareContinueToken(lastKey, key, int64(revision), int64(len(entries)), read < len(entries), opts)
	if err != nil {
		return err
	}
	return errors.Join(meta.SetList(list, items), versioner.UpdateList(list, revision, token, remaining))
}

// list reads at the revision wanted, or at the newest if that is 0.
func (s *Store) list(keys keyRange, wanted uint64, leastVersion string) (_ []*entry, revision uint64, _ error) {
	db := s.table.db
	db.mu.Lock()
	defer db.mu.Unlock()
	if wanted > db.revision {
		return nil, 0, storage.NewTooLargeResourceVersionError(wanted, db.revision, 0)
	}
	if revision = wanted; wanted == 0 {
		revision = db.revision
		if err := notOlderThan(leastVersion, revision); err != nil {
			return nil, 0, err
		}
	}
	entries, err := s.table.atLocked(keys, revision)
	return entries, revision, err
}

func matches(predicate storage.SelectionPredicate, object runtime.Object) bool {
	matched, err := predicate.Matches(object)
	return err == nil && matched
}

// tooOld begins as etcd's store does, since Kubernetes' tests look for those words.
func tooOld(prefix, continuedAt string) error {
	if continuedAt == "" {
		return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	const newest = -1
	expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. The token in this reply continues with newer objects.")
	token, err := storage.EncodeContinue(continuedAt, prefix, newest)
	if err != nil {
		return err
	}
	expired.ErrStatus.Continue = token
	return expired
}
