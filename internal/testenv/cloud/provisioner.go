package cloud

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/controlloop"
)

const provisionerName = "example.com/simulated"

// A Provisioner makes, expands and deletes the volumes of every storage class, as a CSI driver does. Kubernetes' own controller binds them.
type Provisioner struct {
	client      kubernetes.Interface
	classes     storagelisters.StorageClassLister
	volumes     corelisters.PersistentVolumeLister
	claimLister corelisters.PersistentVolumeClaimLister
	claims      *controlloop.Loop

	// fastForwarded has the UIDs of those claims.
	fastForwarded sync.Map
	// lackedClass has the UIDs of the claims that came before their class.
	lackedClass sync.Map
	// volumesAreRead is set once someone looks at PersistentVolumes, so that each bound claim must have one.
	volumesAreRead atomic.Bool
	// schedulerNeedsVolumes has the same effect, for one scenario.
	schedulerNeedsVolumes atomic.Bool
}

// StartProvisioner also makes the storage classes. The caller starts the informers.
func StartProvisioner(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory) (*Provisioner, error) {
	isDefault := map[string]string{storageutil.IsDefaultStorageClassAnnotation: "true"}
	for _, class := range []metav1.ObjectMeta{{Name: scenario.DefaultStorageClass, Annotations: isDefault}, {Name: scenario.OtherStorageClass}} {
		_, err := client.StorageV1().StorageClasses().Create(ctx,
			&storagev1.StorageClass{ObjectMeta: class, Provisioner: provisionerName, AllowVolumeExpansion: ptr.To(true)}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
	}
	core := factory.Core().V1()
	p := &Provisioner{
		client: client, classes: factory.Storage().V1().StorageClasses().Lister(),
		volumes: core.PersistentVolumes().Lister(), claimLister: core.PersistentVolumeClaims().Lister(),
	}
	var claimsErr error
	p.claims, claimsErr = controlloop.Start(ctx, core.PersistentVolumeClaims().Informer(), p.syncClaim)
	volumes, volumesErr := controlloop.Start(ctx, core.PersistentVolumes().Informer(), p.syncVolume)
	return p, errors.Join(claimsErr, volumesErr,
		controlloop.OnChange(volumes.Resync, core.PersistentVolumeClaims().Informer()),
		controlloop.OnChange(p.claims.Resync, factory.Storage().V1().StorageClasses().Informer()))
}

func (p *Provisioner) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	switch {
	case claim.DeletionTimestamp != nil:
		return nil
	case claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return p.expand(ctx, claim)
	case p.IsFastForwarded(claim) && (p.volumesAreRead.Load() || p.schedulerNeedsVolumes.Load()):
		return p.provision(ctx, claim)
	// The binder sets that annotation once it has found no volume that fits.
	case claim.Spec.VolumeName == "" && claim.Annotations[volume.AnnStorageProvisioner] != "":
		return p.provision(ctx, claim)
	case claim.Spec.VolumeName == "": // the binder hears of no new class, and would look again only after 15 s
		class, err := p.classes.Get(volume.GetPersistentVolumeClaimClass(claim))
		if err != nil {
			p.lackedClass.Store(claim.UID, true)
		} else if _, lacked := p.lackedClass.Load(claim.UID); lacked && *class.VolumeBindingMode == storagev1.VolumeBindingImmediate {
			return p.provision(ctx, claim)
		}
	}
	return nil
}

func volumeNameOf(claim metav1.Object) string { return "pvc-" + string(claim.GetUID()) }

func (p *Provisioner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if _, err := p.volumes.Get(volumeNameOf(claim)); err == nil {
		return nil
	}
	class, err := p.classes.Get(volume.GetPersistentVolumeClaimClass(claim))
	if err != nil {
		return err
	}
	_, err = p.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: volumeNameOf(claim), Annotations: map[string]string{volume.AnnDynamicallyProvisioned: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			VolumeAttributesClassName:     claim.Spec.VolumeAttributesClassName,
			StorageClassName:              class.Name,
			MountOptions:                  class.MountOptions,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "simulated.example.com", VolumeHandle: string(claim.UID)}},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (p *Provisioner) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	capacity := corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()}
	if known, err := p.volumes.Get(claim.Spec.VolumeName); err == nil {
		grown := known.DeepCopy()
		grown.ResourceVersion, grown.Spec.Capacity = "", capacity // a conflict here would bring no new version of the claim
		if _, err := p.client.CoreV1().PersistentVolumes().Update(ctx, grown, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	claim.Status.Capacity = capacity
	_, err := p.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func (p *Provisioner) syncVolume(ctx context.Context, pv *corev1.PersistentVolume) error {
	if pv.Status.Phase == corev1.VolumeBound && p.hasLostItsClaim(pv) {
		pv.Status.Phase = corev1.VolumeReleased
		_, err := p.client.CoreV1().PersistentVolumes().UpdateStatus(ctx, pv, metav1.UpdateOptions{})
		return err
	}
	if pv.Status.Phase != corev1.VolumeReleased || pv.DeletionTimestamp != nil ||
		pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || pv.Annotations[volume.AnnDynamicallyProvisioned] == "" {
		return nil
	}
	return p.client.CoreV1().PersistentVolumes().Delete(ctx, pv.Name, metav1.DeleteOptions{})
}
