package scenario

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object. In a step, an empty Namespace means the test cluster's own.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// GroupKind is the object's kind, whichever version it is read in.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// Is reports whether r, as a trace has it, is the object that a step calls other.
func (r Ref) Is(other Ref) bool {
	return r.Name == other.Name && r.GroupKind() == other.GroupKind() &&
		(other.Namespace == "" || r.Namespace == other.Namespace)
}

// Observed is the APIVersion of an entry that an observer prints. No step can touch one.
const Observed = "observed"

// IsObserved reports whether r is such an entry.
func (r Ref) IsObserved() bool { return r.APIVersion == Observed }

// AnyEnding ends a name that stands for every object whose name begins with the rest. [Step.Removes], [Step.Until], patches and disruptions take it.
const AnyEnding = "*"

// Names reports whether r stands for an object of this name.
func (r Ref) Names(name string) bool {
	prefix, anyEnding := strings.CutSuffix(r.Name, AnyEnding)
	return name == r.Name || anyEnding && strings.HasPrefix(name, prefix)
}

// StandsFor reports whether r, as a step has it, is this object or a pattern that it fits.
func (r Ref) StandsFor(object Ref) bool {
	return r.Names(object.Name) && r.GroupKind() == object.GroupKind()
}
