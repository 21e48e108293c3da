package objects

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An Update is the operator's change to an object that exists.
type Update struct {
	scenario.Ref
	Step int
	// OfNewChild is set if the operator made the object in the steps that were asked about.
	OfNewChild bool
	// OfContent is set if it deletes the object, or changes more than its metadata and status.
	OfContent bool
	// Paths are where the content changed.
	Paths []field.Path
}

// Updates returns those from the given step on.
func Updates(t *trace.Trace, from int) (updates []Update) {
	latest, isNewChild := map[types.UID]trace.Version{}, map[types.UID]bool{}
	for i, step := range t.Steps {
		for _, v := range step.Versions {
			earlier, found := latest[v.UID]
			if latest[v.UID] = v; v.Created {
				isNewChild[v.UID] = i >= from && v.Writer == trace.Operator
			}
			if i >= from && v.Writer == trace.Operator && !v.Created && !trace.IsChatter(v.Ref.Kind) {
				update := Update{Ref: v.Ref, Step: i, OfNewChild: isNewChild[v.UID]}
				if found {
					update.Paths = field.Changes(contentOf(earlier), contentOf(v))
					update.OfContent = v.Deleted || len(update.Paths) > 0
				}
				updates = append(updates, update)
			}
		}
	}
	return updates
}

// ForbidsUndo reports whether the API server forbade a write to a field that the operator itself had changed, as with a
// PVC that it grew and then tries to shrink. The value may well be valid: it is the way there that is not.
func ForbidsUndo(t *trace.Trace, rejected trace.Request) bool {
	return slices.ContainsFunc(rejected.Causes, func(cause metav1.StatusCause) bool {
		return cause.Type == metav1.CauseTypeForbidden && slices.ContainsFunc(Updates(t, 0), func(u Update) bool {
			return rejected.IsAbout(u.Ref) && slices.ContainsFunc(u.Paths, func(p field.Path) bool { return p.String() == cause.Field })
		})
	})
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
