package child

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The stored format. A change to the meaning of any of these needs a new version.
const (
	managedByLabel     = "app.kubernetes.io/managed-by"
	ownerAnnotation    = "child.seatrial/v1-owner"
	digestAnnotation   = "child.seatrial/v1-digest"
	checksumAnnotation = "child.seatrial/v1-checksum"
	finalizerPrefix    = "child.seatrial/v1-"
	managerSuffix      = "/v1"
)

func (s *Syncer) manager() string   { return s.options.Name + managerSuffix }
func (s *Syncer) finalizer() string { return finalizerPrefix + s.options.Name }

// ownerMark has no UID, so that it survives a restore from backup.
func (s *Syncer) ownerMark(owner client.Object) string {
	return s.ownerKind.String() + "/" + owner.GetNamespace() + "/" + owner.GetName()
}

func (s *Syncer) markedOwner(obj client.Object) (client.ObjectKey, bool) {
	rest, ok := strings.CutPrefix(obj.GetAnnotations()[ownerAnnotation], s.ownerKind.String()+"/")
	namespace, name, _ := strings.Cut(rest, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}, ok && name != ""
}

// isApplied tells the Syncer's entry among an object's managed fields.
func (s *Syncer) isApplied(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == s.manager() && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

func (s *Syncer) hasApplied(obj client.Object) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), s.isApplied)
}

type standing int

const (
	ours       standing = iota
	theirs              // never to be written
	bequeathed          // by a deleted namesake of the owner; the garbage collector is on its way
)

// standingOf says whose obj is, and names the holder if it has one.
func (s *Syncer) standingOf(obj, owner client.Object) (standing, string) {
	references := obj.GetOwnerReferences()
	sameKind := func(r metav1.OwnerReference) bool {
		return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind() == s.ownerKind
	}
	mark := obj.GetAnnotations()[ownerAnnotation]
	if c := metav1.GetControllerOfNoCopy(obj); c != nil {
		switch {
		case c.UID == owner.GetUID():
			return ours, ""
		case sameKind(*c) && c.Name == owner.GetName() && mark == s.ownerMark(owner):
			return bequeathed, ""
		}
		return theirs, c.Kind + " " + c.Name
	}
	switch {
	case mark == s.ownerMark(owner):
		return ours, ""
	case mark != "":
		return theirs, mark
	case refersTo(obj, owner):
		return ours, ""
	}
	// The label names the operator, and not which of its owners.
	if i := slices.IndexFunc(references, sameKind); i >= 0 {
		return theirs, references[i].Kind + " " + references[i].Name
	}
	if manager := obj.GetLabels()[managedByLabel]; manager != s.options.Name {
		return theirs, manager
	}
	return ours, ""
}

// isChild reports whether Sync applied live for this owner. People and controllers
// copy labels and annotations, but not managed fields.
func (p *pass) isChild(live client.Object) bool {
	standing, _ := p.standingOf(live, p.owner)
	return standing == ours && p.hasApplied(live)
}

func refersTo(obj, owner client.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() })
}

// canRefer reports whether the child at key may carry a reference to owner.
func canRefer(key client.ObjectKey, owner client.Object) bool {
	return owner.GetNamespace() == "" || owner.GetNamespace() == key.Namespace
}
