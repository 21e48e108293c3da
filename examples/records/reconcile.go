package main

import (
	"context"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/stable"
)

const finalizer = "records.example.org/record"

type reconciler struct {
	client.Client
	uncached client.Reader
	syncer   *child.Syncer
	// Only a planted bug uses this.
	hasReported map[types.UID]bool
}

func (r *reconciler) sync(ctx context.Context, g *PeerGroup) (ctrl.Result, error) {
	if g.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(r.finalize(ctx, g))
	}
	// The finalizer comes before the record, or a crash between the two would leak it.
	if err := r.setFinalizer(ctx, g, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	changes, err := r.syncer.Sync(ctx, g, r.peerList(g))
	id := g.Status.RecordID
	report := func() (ctrl.Result, error) {
		return r.syncer.WriteStatus(ctx, g, func() {
			g.Status.RecordID = id
			meta.SetStatusCondition(&g.Status.Conditions, stable.Ready(g, changes, err))
		})
	}
	if *bug == reportsFirst && id != 0 && err == nil {
		if meta.FindStatusCondition(g.Status.Conditions, "Ready").ObservedGeneration == g.Generation {
			return report()
		}
		if result, err := report(); err != nil || !result.IsZero() {
			return result, err
		}
	}
	if err == nil {
		id, err = r.publish(ctx, g)
	}
	delete(r.hasReported, g.UID)
	if result, statusErr := report(); statusErr != nil || !result.IsZero() {
		return result, statusErr
	}
	if *bug == trustsStatus && id != 0 {
		r.hasReported[g.UID] = true
		r.awaitCache(ctx, g)
	}
	return ctrl.Result{}, err
}

// awaitCache gives the cache a moment to get the record's id, so that only a slow one shows the planted bug.
func (r *reconciler) awaitCache(ctx context.Context, g *PeerGroup) {
	_ = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, 300*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		cached := &PeerGroup{}
		err := r.Get(ctx, client.ObjectKeyFromObject(g), cached)
		return cached.Status.RecordID != 0, err
	})
}

func (r *reconciler) recordName(g *PeerGroup) string {
	if *bug == noNamespace {
		return g.Name + ".example.com"
	}
	return g.Name + "." + g.Namespace + ".example.com"
}

func (r *reconciler) peerList(g *PeerGroup) *corev1.ConfigMap {
	name, peers := r.recordName(g), g.Spec.Peers
	if *bug == dropsLastPeer && len(peers) > 2 {
		peers = peers[:len(peers)-1]
	}
	if *bug == listsOtherName && g.Spec.Comment != "" {
		name = "www." + name
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: g.Name}, Data: map[string]string{"name": name, "peers": strings.Join(peers, ",")}}
}

// publish asks the provider what it has. The status may be old, and a create may have succeeded with no reply.
func (r *reconciler) publish(ctx context.Context, g *PeerGroup) (id int, err error) {
	want := &record{Name: r.recordName(g), Targets: g.Spec.Peers, TTL: g.Spec.TTL, Comment: g.Spec.Comment}
	var found *record
	if *bug != trustsStatus || g.Status.RecordID != 0 || !r.hasReported[g.UID] {
		if found, err = findRecord(ctx, want.Name); err != nil {
			return g.Status.RecordID, err
		}
	}
	if found != nil {
		if want.ID = found.ID; *bug == ttlOnCreate {
			want.TTL = found.TTL
		}
	}
	if !reflect.DeepEqual(want, found) {
		err = saveRecord(ctx, want)
	}
	return want.ID, err
}

// finalize reads the group again, since an old cache may show the deletion of an earlier one of that name.
func (r *reconciler) finalize(ctx context.Context, cached *PeerGroup) error {
	g := &PeerGroup{}
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(cached), g); err != nil || g.DeletionTimestamp == nil {
		return err
	}
	found, err := findRecord(ctx, r.recordName(g))
	if found != nil && *bug != leavesRecord {
		err = deleteRecord(ctx, found)
	}
	if err != nil {
		return err
	}
	return r.setFinalizer(ctx, g, controllerutil.RemoveFinalizer)
}

func (r *reconciler) setFinalizer(ctx context.Context, g *PeerGroup, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(g.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if !change(g, finalizer) {
		return nil
	}
	return r.Patch(ctx, g, patch)
}
