package child

import (
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An Action is what [Syncer.Sync] did about one child.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged" // it was as wanted
	Created   Action = "created"   // it did not exist
	Updated   Action = "updated"   // the wish had changed, or it had drifted
	Adopted   Action = "adopted"   // it was there before the Syncer, and is now as wanted
	Recreated Action = "recreated" // see [Recreate]
	Waiting   Action = "waiting"   // an object of that name is still being deleted, or see [RestartOn]
	Refused   Action = "refused"   // Sync's error says why
	Deleted   Action = "deleted"   // no longer wanted
	Kept      Action = "kept"      // no longer wanted, but orphaned or of a kept kind; see [Options.PruneClaims]
)

// A Change is the outcome for one child.
type Change struct {
	Action Action           // what was done
	Kind   string           // such as "Service"
	Key    client.ObjectKey // its namespace and name

	// Object is the child with its status, never older than the Syncer's last write
	// to it, in the Go type given in [Options.Kinds]. It is nil if the action is
	// Waiting, Refused, Deleted or Kept.
	Object client.Object
}

// String is like "Service shop/web created". It holds none of the child's values.
func (c Change) String() string {
	return describe(c.Kind, c.Key) + " " + string(c.Action)
}

// Changes lists the wanted children in the order given, and then the unwanted ones.
type Changes []Change

// String has a line for each child.
func (cs Changes) String() string {
	lines := make([]string, len(cs))
	for i, c := range cs {
		lines[i] = c.String()
	}
	return strings.Join(lines, "\n")
}

// An ImmutableError says that the API server would accept a child as a new object,
// but not as an update of the one that exists. See [Recreate].
type ImmutableError struct {
	Kind   string           // such as "Service"
	Key    client.ObjectKey // its namespace and name
	Fields []string         // as the API server names them, such as "spec.selector"
	cause  error
}

// Error names the child and the fields, and none of their values.
func (e *ImmutableError) Error() string {
	return fmt.Sprintf("%s: %s cannot be changed in place", describe(e.Kind, e.Key), strings.Join(e.Fields, ", "))
}

// Unwrap returns the API server's answer, if it was asked.
func (e *ImmutableError) Unwrap() error { return e.cause }

// A NotOwnedError says that a child's name is taken by someone else's object,
// which was left alone.
type NotOwnedError struct {
	Kind   string           // such as "Service"
	Key    client.ObjectKey // its namespace and name
	Holder string           // whose it is; empty if nothing on it says
}

// Error names the object and its holder.
func (e *NotOwnedError) Error() string {
	if e.Holder == "" {
		return describe(e.Kind, e.Key) + " exists and was not made by this operator"
	}
	return describe(e.Kind, e.Key) + " exists and belongs to " + e.Holder
}

func (r ref) change(action Action, obj client.Object) Change {
	if obj != nil {
		obj.GetObjectKind().SetGroupVersionKind(r.kind.GroupVersionKind)
	}
	return Change{Action: action, Kind: r.kind.Kind, Key: r.key, Object: obj}
}
