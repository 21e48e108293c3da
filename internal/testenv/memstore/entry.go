package memstore

import (
	"reflect"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
)

// An entry is one version of an object.
type entry struct {
	key      string
	data     []byte
	revision uint64
	// decoded is for the last store that read it. Most resources are only read in one API version.
	decoded  atomic.Pointer[decoded]
	decoding sync.Mutex
}

type decoded struct {
	by     *Store
	object runtime.Object
}

// shared returns an entry's object, which no one may change.
func (s *Store) shared(e *entry) (runtime.Object, error) {
	if known := e.decoded.Load(); known != nil && known.by == s {
		return known.object, nil
	}
	// A write and its watchers all ask at once. But no one waits for a conversion webhook, which may itself read the object.
	if _, custom := s.empty.(runtime.Unstructured); !custom {
		e.decoding.Lock()
		defer e.decoding.Unlock()
		if known := e.decoded.Load(); known != nil && known.by == s {
			return known.object, nil
		}
	}
	object := s.newObject()
	if _, _, err := s.codec.Decode(e.data, nil, object); err != nil {
		return nil, err
	}
	if err := versioner.UpdateObject(object, e.revision); err != nil {
		return nil, err
	}
	e.decoded.Store(&decoded{s, object})
	return object, nil
}

// copyOf returns an entry's object for the caller to keep, with the given resource version.
func (s *Store) copyOf(e *entry, revision uint64) (runtime.Object, error) {
	object, err := s.shared(e)
	if err != nil {
		return nil, err
	}
	object = object.DeepCopyObject()
	return object, versioner.UpdateObject(object, revision)
}

func (s *Store) copyInto(out runtime.Object, e *entry, revision uint64) error {
	object, err := s.copyOf(e, revision)
	if err == nil {
		reflect.ValueOf(out).Elem().Set(reflect.ValueOf(object).Elem())
	}
	return err
}
