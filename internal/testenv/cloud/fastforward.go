package cloud

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/utils/ptr"
)

// To provision and bind a claim takes six writes. A fast-forwarded claim is stored as they
// would leave it. It is hidden from the binder, and gets its volume only if something needs one.

// FastForward binds a claim that is about to be stored, if nothing but a new volume could come of it.
func (p *Provisioner) FastForward(claim *core.PersistentVolumeClaim) {
	spec := claim.Spec
	class, err := p.classes.Get(ptr.Deref(spec.StorageClassName, ""))
	if err != nil || p.volumesAreRead.Load() || spec.VolumeName != "" || spec.Selector != nil || spec.VolumeAttributesClassName != nil ||
		*class.VolumeBindingMode != storagev1.VolumeBindingImmediate || strings.HasPrefix(class.Provisioner, "kubernetes.io/") || p.hasStaticVolumes() {
		return
	}
	for key, value := range map[string]string{
		volume.AnnBindCompleted: "yes", volume.AnnBoundByController: "yes", volume.AnnStorageProvisioner: class.Provisioner, volume.AnnBetaStorageProvisioner: class.Provisioner,
	} {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, key, value)
	}
	claim.Spec.VolumeName = volumeNameOf(claim)
	claim.Status.Phase, claim.Status.AccessModes = core.ClaimBound, spec.AccessModes
	claim.Status.Capacity = core.ResourceList{core.ResourceStorage: *spec.Resources.Requests.Storage()}
	p.fastForwarded.Store(claim.UID, true)
}

func (p *Provisioner) hasStaticVolumes() bool {
	all, _ := p.volumes.List(labels.Everything()) // a cache cannot fail
	return slices.ContainsFunc(all, func(pv *corev1.PersistentVolume) bool { return pv.Annotations[volume.AnnDynamicallyProvisioned] == "" })
}

// IsFastForwarded reports whether a claim was stored already bound.
func (p *Provisioner) IsFastForwarded(claim *corev1.PersistentVolumeClaim) bool {
	_, found := p.fastForwarded.Load(claim.UID)
	return found
}

// hasLostItsClaim reports whether a volume's claim was fast-forwarded and is gone, of which the binder does not hear.
func (p *Provisioner) hasLostItsClaim(pv *corev1.PersistentVolume) bool {
	ref := ptr.Deref(pv.Spec.ClaimRef, corev1.ObjectReference{})
	if _, found := p.fastForwarded.Load(ref.UID); !found {
		return false
	}
	claim, err := p.claimLister.PersistentVolumeClaims(ref.Namespace).Get(ref.Name)
	return err != nil || claim.UID != ref.UID
}

// Expect tells of a pod that is left to the scheduler, which places it only once each of its claims has a volume.
func (p *Provisioner) Expect(pod *corev1.Pod) {
	if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }) {
		p.schedulerNeedsVolumes.Store(true)
		p.claims.Resync()
	}
}

// ExpectNone undoes Expect, once a scenario's pods are gone.
func (p *Provisioner) ExpectNone() { p.schedulerNeedsVolumes.Store(false) }

// ShowVolumes gives each claim its volume, from now on.
func (p *Provisioner) ShowVolumes() {
	p.volumesAreRead.Store(true)
	p.claims.Resync()
}
