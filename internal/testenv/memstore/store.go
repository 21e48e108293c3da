package memstore

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

// A Store is the [storage.Interface] of one resource in one API version.
type Store struct {
	table     *table
	prefix    string
	codec     runtime.Codec
	newObject func() runtime.Object
	empty     runtime.Object

	// closed ends its watches.
	closed context.Context
	close  context.CancelFunc
}

var (
	_ storage.Interface = &Store{}

	versioner = storage.APIObjectVersioner{}
)

// Open returns a store for the keys that begin with prefix.
func (db *DB) Open(prefix string, codec runtime.Codec, newObject func() runtime.Object) *Store {
	s := &Store{table: db.table(prefix), prefix: prefix, codec: codec, newObject: newObject, empty: newObject()}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends the store's watches. Its objects stay.
func (s *Store) Close() { s.close() }

// Versioner implements [storage.Interface].
func (s *Store) Versioner() storage.Versioner { return versioner }

// Get implements [storage.Interface].
func (s *Store) Get(_ context.Context, key string, opts storage.GetOptions, out runtime.Object) error {
	if _, err := storage.PrepareKey(s.prefix, key, false); err != nil {
		return err
	}
	e, revision := s.table.get(key)
	switch err := notOlderThan(opts.ResourceVersion, revision); {
	case err != nil:
		return err
	case e != nil:
		return s.copyInto(out, e, e.revision)
	case opts.IgnoreNotFound:
		return runtime.SetZeroValue(out)
	}
	return storage.NewKeyNotFoundError(key, 0)
}

func notOlderThan(resourceVersion string, revision uint64) error {
	least, err := versioner.ParseResourceVersion(resourceVersion)
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("invalid resource version: %v", err))
	}
	if least > revision {
		return storage.NewTooLargeResourceVersionError(least, revision, 0)
	}
	return nil
}

// Create implements [storage.Interface].
func (s *Store) Create(_ context.Context, key string, object, out runtime.Object, ttl uint64) error {
	if _, err := storage.PrepareKey(s.prefix, key, false); err != nil {
		return err
	}
	if version, err := versioner.ObjectResourceVersion(object); err == nil && version != 0 {
		return storage.ErrResourceVersionSetOnCreate
	}
	e, err := s.encode(key, object)
	if err != nil {
		return err
	}
	if !s.put(nil, e, ttl) {
		return storage.NewKeyExistsError(key, 0)
	}
	if out == nil {
		return nil
	}
	return s.copyInto(out, e, e.revision)
}

// maxObjectSize is etcd's default limit on a request.
const maxObjectSize = 3 << 19

func (s *Store) encode(key string, object runtime.Object) (*entry, error) {
	if err := versioner.PrepareObjectForStorage(object); err != nil {
		return nil, err
	}
	data, err := runtime.Encode(s.codec, object)
	if len(data) > maxObjectSize {
		return nil, rpctypes.ErrRequestTooLarge
	}
	return &entry{key: key, data: data}, err
}

func (s *Store) put(before, after *entry, ttl uint64) (stored bool) {
	if stored = s.table.swap(after.key, before, after) != 0; stored && ttl > 0 {
		key, revision := after.key, after.revision // the timer must not keep the object alive
		time.AfterFunc(time.Duration(ttl)*time.Second, func() {
			if e, _ := s.table.get(key); e != nil && e.revision == revision {
				s.table.swap(key, e, nil)
			}
		})
	}
	return stored
}

// GuaranteedUpdate implements [storage.Interface]. It needs no suggestion, since the current version is at hand.
func (s *Store) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, tryUpdate storage.UpdateFunc, _ runtime.Object,
) error {
	for ctx.Err() == nil {
		before, current, err := s.current(key, ignoreNotFound, preconditions)
		if err != nil {
			return err
		}
		var meta storage.ResponseMeta
		if before != nil {
			meta.ResourceVersion = before.revision
		}
		updated, ttl, err := tryUpdate(current, meta)
		if err != nil {
			return err
		}
		after, err := s.encode(key, updated)
		if err != nil {
			return err
		}
		if before != nil && bytes.Equal(before.data, after.data) {
			return s.copyInto(out, before, before.revision)
		}
		if ttl == nil {
			ttl = new(uint64)
		}
		if s.put(before, after, *ttl) {
			return s.copyInto(out, after, after.revision)
		}
	}
	return ctx.Err()
}

// current returns a key's entry, and a copy of its object.
func (s *Store) current(key string, ignoreNotFound bool, preconditions *storage.Preconditions) (e *entry, object runtime.Object, err error) {
	if _, err := storage.PrepareKey(s.prefix, key, false); err != nil {
		return nil, nil, err
	}
	switch e, _ = s.table.get(key); {
	case e != nil:
		object, err = s.copyOf(e, e.revision)
	case ignoreNotFound:
		object = s.newObject()
		err = runtime.SetZeroValue(object)
	default:
		err = storage.NewKeyNotFoundError(key, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	return e, object, preconditions.Check(key, object)
}

// Delete implements [storage.Interface].
func (s *Store) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions,
) error {
	for ctx.Err() == nil {
		e, current, err := s.current(key, false, preconditions)
		if err != nil {
			return err
		}
		if err := validate(ctx, current); err != nil {
			return err
		}
		if revision := s.table.swap(key, e, nil); revision != 0 {
			return s.copyInto(out, e, revision)
		}
	}
	return ctx.Err()
}

// Purge deletes a key without decoding its object, which might take a conversion webhook. It returns the new revision, or 0 if there was no such key.
func (s *Store) Purge(key string) (revision uint64) {
	for revision == 0 {
		e, _ := s.table.get(key)
		if e == nil {
			return 0
		}
		revision = s.table.swap(key, e, nil)
	}
	return revision
}

// Stats implements [storage.Interface].
func (s *Store) Stats(context.Context) (storage.Stats, error) {
	s.table.db.mu.Lock()
	defer s.table.db.mu.Unlock()
	return storage.Stats{ObjectCount: int64(len(s.table.live))}, nil
}

// GetCurrentResourceVersion implements [storage.Interface].
func (s *Store) GetCurrentResourceVersion(context.Context) (uint64, error) {
	return s.table.db.Revision(), nil
}

// CompactRevision implements [storage.Interface].
func (s *Store) CompactRevision() int64 {
	s.table.db.mu.Lock()
	defer s.table.db.mu.Unlock()
	return int64(s.table.compacted)
}

// ReadinessCheck implements [storage.Interface]. There is no cache to fill.
func (s *Store) ReadinessCheck() error { return nil }

// RequestWatchProgress implements [storage.Interface]. Only a watch cache asks for it.
func (s *Store) RequestWatchProgress(context.Context) error { return nil }

// EnableResourceSizeEstimation implements [storage.Interface]. Only priority and fairness reads the sizes.
func (s *Store) EnableResourceSizeEstimation(storage.KeysFunc) error { return nil }
