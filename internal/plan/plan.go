// Package plan turns a CRD's schema and a sample resource into the edits and
// values to try on an operator. It is pure: the same input gives the same Plan.
//
// A field is either defined by the CRD's author, or part of a Kubernetes type that the
// author embedded, such as a list of tolerations. The first kind gets values
// guessed from its name and description, the second from examples.
package plan

import "github.com/seatrial/seatrial/internal/field"

// DefaultSeed is that of a run which names none.
const DefaultSeed = 1

// Options select and vary the edits.
type Options struct {
	// Seed varies the values and breaks ties in the order.
	Seed uint64
	// Deep walks every leaf of embedded Kubernetes types, and sets no bound on the number of edits.
	Deep bool
	// Focus keeps only the fields at or under these names, such as spec.pod.
	// A name inside an embedded type is walked to, even without Deep.
	Focus []string
	// OtherSamples are of the sample's kind and version. Where the schema keeps unknown fields, their keys are edited too.
	OtherSamples []field.Object `json:"-"`
	// Examples are more of that kind and version, from which a search takes the parts that the sample lacks.
	Examples []field.Object `json:"-"`
}

// Plan is everything to try on one sample. Its resources may share memory, so
// copy one before changing it.
type Plan struct {
	// Fields are what coverage lists, in the order of their names.
	Fields []Field
	// Edits are in breadth-first order: each field once before any field again.
	Edits   []Edit
	Sparse  []Sparse
	Scalars []Scalar
	// Mistakes lead from a good value to one that a user gets wrong, and that the schema lets through.
	Mistakes    []Edit       `json:",omitempty"`
	PodSettings []PodSetting `json:",omitempty"`
	Switches    []Switch     `json:",omitempty"`
	// Unschedulable has an edit of each node selector after which no node fits. Only a variant has those.
	Unschedulable []Edit `json:",omitempty"`
}

// Field is a scalar, map, list or embedded Kubernetes type. An object that only
// groups other fields is not a Field.
type Field struct {
	// Name is like spec.zones[].name. The values of a map are spec.users.*.
	Name string
	// Untried says why the field has no edit, and is empty if it has one.
	Untried string
	// Partly says why it has fewer edits than it could, if so.
	Partly string
	// Fixed is true if its description, or that of an object around it, says that it cannot be changed.
	Fixed bool
}

// OutsideFocus is the [Field.Untried] of a field that [Options.Focus] leaves out.
const OutsideFocus = "outside --focus"

// Action is what an Edit does to its field, or to one key or item of it.
type Action string

// The actions of an Edit.
const (
	Set    Action = "set"
	Change Action = "change"
	Remove Action = "remove"
)

// Edit is one change to one field.
type Edit struct {
	Field string
	// Root is the author's own field: Field, or the embedded type that holds it.
	Root   string
	Action Action
	// Before and After are whole, valid resources that differ only at Field,
	// but for parents that arrive with it, and their required members.
	Before, After field.Object
	// Reference is true if the new value may name something outside the
	// resource that does not exist.
	Reference bool
	// HasDefault is true if the field's description gives a numeric default, as in "Defaults to 3".
	HasDefault bool
}

// Sparse is a valid resource that leaves out something an operator may rely on.
type Sparse struct {
	// Field is the object or list in question. It is spec for the resource
	// that has only required fields.
	Field string
	// Empty is true if Field is there with as little as possible in it, and
	// false if it is absent.
	Empty bool
	// OnlyLacks is true if Resource is the sample without some of the author's optional fields.
	OnlyLacks bool
	Resource  field.Object
}

// Scalar holds the resources that show whether one value arrives as written.
type Scalar struct {
	Field, Root string
	// Path is where Marker, a distinctive value, is in Marked.
	Path   field.Path
	Marker any
	// Marked is, where possible, the After of the field's first edit.
	Marked field.Object
	// Absent is Marked without the scalar, or without the optional object of
	// which it is the one required member. It is nil if that is invalid.
	Absent field.Object
	// Zero is Marked with 0, false or "", or nil if that is invalid.
	Zero field.Object
	// Large is Marked with LargeMarker, which needs more than 32 bits. It is
	// nil unless the scalar has the format int64 and may be so large.
	Large       field.Object
	LargeMarker any
}
