package child

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Recreate lets [Syncer.Sync] delete child and make it anew, where it would otherwise
// return an [ImmutableError]. Nothing is deleted until the API server has validated
// the replacement in a dry run, and after a crash the next Sync creates it.
//
// The old object takes its dependents with it, and what others had put on it is
// lost. A StatefulSet's claims stay as they are, unless its
// persistentVolumeClaimRetentionPolicy says to delete them. A claim, a volume, a
// Namespace or a CRD is recreated only if [Options] lets Sync prune its kind.
func Recreate(child any) any { return argument{value: child, recreate: true} }

// RestartOn makes [Syncer.Sync] put a checksum of the data in configs into the pod
// template of workload, so that its pods are replaced when that data changes. Configs
// are ConfigMaps and Secrets, in any form that Sync takes. One that is also a child
// must still be given to Sync, ahead of workload. While it is refused or waiting,
// workload is neither created nor updated, and is reported as [Waiting].
//
// Whoever can read the pods can test guesses of a Secret's values against the checksum,
// so do not give a Secret that holds only weak passwords.
func RestartOn(workload any, configs ...any) any {
	return argument{value: workload, restartOn: configs}
}

// An argument is something given to Sync, with what its wrappers ask for.
type argument struct {
	value     any
	recreate  bool
	restartOn []any
}

// each calls visit for every object in a. It opens wrappers and slices, and skips nil.
// It goes on after an error, and returns the first.
func (a argument) each(visit func(argument) error) error {
	if inner, ok := a.value.(argument); ok {
		return argument{inner.value, a.recreate || inner.recreate, slices.Concat(a.restartOn, inner.restartOn)}.each(visit)
	}
	switch v := reflect.ValueOf(a.value); v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
	case reflect.Struct: // as in a []corev1.Service; only the pointer is an object
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		a.value = pointer.Interface()
	case reflect.Slice, reflect.Array:
		var first error
		for i := range v.Len() {
			a.value = v.Index(i).Interface()
			if err := a.each(visit); err != nil {
				first = cmp.Or(first, fmt.Errorf("item %d of %d: %w", i+1, v.Len(), err))
			}
		}
		return first
	}
	return visit(a)
}
