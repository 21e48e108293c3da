package objects

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An Update is the operator's change to an object that was there before.
type Update struct {
	scenario.Ref
	Step int
	// OfContent is set if it deletes the object, or changes more than its metadata and status.
	OfContent bool
}

// Updates returns those from the given step on.
func Updates(t *trace.Trace, from int) (updates []Update) {
	latest := map[types.UID]trace.Version{}
	for i, step := range t.Steps {
		for _, v := range step.Versions {
			earlier, found := latest[v.UID]
			latest[v.UID] = v
			if i >= from && v.Writer == trace.Operator && !v.Created && !trace.IsChatter(v.Ref.Kind) {
				updates = append(updates, Update{v.Ref, i, found && (v.Deleted || !reflect.DeepEqual(contentOf(earlier), contentOf(v)))})
			}
		}
	}
	return updates
}

// contentOf keeps, of an object's metadata, only that it is being deleted.
func contentOf(v trace.Version) field.Object {
	object := field.Decode(v.Object)
	deleting, _ := field.Get(object, field.Keys("metadata", "deletionTimestamp"))
	delete(object, "status")
	return field.With(object, field.Keys("metadata"), deleting)
}

// Owners returns a function that tells which of the user's objects own an object directly: the given resource, or another.
func Owners(t *trace.Trace, resource scenario.Ref) func(document []byte) (this, other bool) {
	isThis := map[types.UID]bool{}
	for _, step := range t.Steps {
		for _, version := range step.Versions {
			if version.Created && version.Writer == trace.User {
				isThis[version.UID] = version.Ref.Is(resource)
			}
		}
	}
	return func(document []byte) (this, other bool) {
		for _, owner := range Metadata(document).OwnerReferences {
			is, isUsers := isThis[owner.UID]
			this, other = this || is, other || isUsers && !is
		}
		return this, other
	}
}
