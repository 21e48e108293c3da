package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// workloads are those that were applied.
type workloads struct {
	servers, agent client.Object
	// refusal says why a part of the spec is not in them.
	refusal string
}

func (r *reconciler) syncChildren(ctx context.Context, depot *Depot) (workloads, error) {
	servers, found := r.servers(depot), &appsv1.StatefulSet{}
	applied := workloads{servers: servers, agent: r.agent(depot)}
	if r.bug == resizesOnce {
		if err := r.growClaims(ctx, servers); err != nil {
			return applied, err
		}
	}
	if err := r.Get(ctx, client.ObjectKeyFromObject(servers), found); client.IgnoreNotFound(err) != nil {
		return applied, err
	} else if err == nil && !storageOf(found).Equal(storageOf(servers)) {
		// Oddity: the API server accepts the edit, and the operator says no.
		applied.refusal = "storageSize cannot be changed"
		servers.Spec.VolumeClaimTemplates[0].Spec.Resources = found.Spec.VolumeClaimTemplates[0].Spec.Resources
		if r.bug == silentResize {
			applied.refusal = ""
		}
	}
	if r.bug == rollsOnChange {
		if err := r.rollOnlyOnChange(ctx, depot, servers); err != nil {
			return applied, err
		}
	}
	if err := r.addLogin(ctx, depot, servers, found); err != nil {
		return applied, err
	}
	return applied, errors.Join(
		r.syncPassword(ctx, depot),
		r.syncSweeper(ctx, depot),
		r.syncDoorman(ctx, depot),
		r.apply(ctx, depot, r.config(depot)),
		r.syncService(ctx, depot),
		r.syncServers(ctx, depot, servers, found),
		r.syncAgent(ctx, depot, applied.agent, found),
		r.syncBackup(ctx, depot),
		r.syncDebugService(ctx, depot),
	)
}

func (r *reconciler) syncDebugService(ctx context.Context, depot *Depot) error {
	if r.bug != neverPrunes || depot.Spec.LogLevel != "debug" {
		return nil
	}
	return r.apply(ctx, depot, &corev1.Service{ObjectMeta: metaOf(depot, "-debug"), Spec: corev1.ServiceSpec{
		Selector: selector(depot, "server"),
		Ports:    []corev1.ServicePort{{Name: "debug", Port: port + 1, TargetPort: intstr.FromInt32(port + 1)}},
	}})
}

// rollOnlyOnChange keeps the pods' checksum unless this very reconcile is about to change the configuration.
func (r *reconciler) rollOnlyOnChange(ctx context.Context, depot *Depot, servers *appsv1.StatefulSet) error {
	config, found := &corev1.ConfigMap{}, &appsv1.StatefulSet{}
	key := client.ObjectKeyFromObject(servers)
	if err := errors.Join(r.uncached.Get(ctx, key, config), r.uncached.Get(ctx, key, found)); err != nil {
		return client.IgnoreNotFound(err)
	}
	if maps.Equal(config.Data, r.config(depot).Data) {
		servers.Spec.Template.Annotations[configKey] = found.Spec.Template.Annotations[configKey]
	}
	return nil
}

func (r *reconciler) syncServers(ctx context.Context, depot *Depot, servers, found *appsv1.StatefulSet) error {
	if r.bug == waitsForRollout && found.Status.UpdateRevision != found.Status.CurrentRevision {
		return nil
	}
	if r.bug == mergesTemplate {
		mergeInto(&servers.Spec.Template.Spec, found.Spec.Template.Spec)
	}
	return r.apply(ctx, depot, servers)
}

// mergeInto fills what is unset from the pod that runs, as a strategic merge would.
func mergeInto(wanted *corev1.PodSpec, running corev1.PodSpec) {
	wanted.TerminationGracePeriodSeconds = cmp.Or(wanted.TerminationGracePeriodSeconds, running.TerminationGracePeriodSeconds)
	wanted.AutomountServiceAccountToken = cmp.Or(wanted.AutomountServiceAccountToken, running.AutomountServiceAccountToken)
	if len(wanted.Tolerations) == 0 {
		wanted.Tolerations = running.Tolerations
	}
}

// syncAgent, with ordered pods, waits its turn behind a rollout of the servers. That is no second bug.
func (r *reconciler) syncAgent(ctx context.Context, depot *Depot, agent client.Object, servers *appsv1.StatefulSet) error {
	if r.bug == orderedPods && servers.Status.ReadyReplicas < servers.Status.Replicas && servers.Generation > 1 {
		return nil
	}
	return r.apply(ctx, depot, agent)
}

func (r *reconciler) syncService(ctx context.Context, depot *Depot) error {
	service, found := r.service(depot), &corev1.Service{}
	err := r.Get(ctx, client.ObjectKeyFromObject(service), found)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if r.bug == keepsAddress {
		if err := r.addAddress(ctx, depot, service, found); err != nil {
			return err
		}
	}
	if err != nil {
		return r.apply(ctx, depot, service)
	}
	if r.bug == strandedService && found.Labels[managedBy] == "" {
		return nil
	}
	if r.bug == selectorDrift {
		service.Spec.Selector = found.Spec.Selector
	}
	if r.bug == wipedAnnotations {
		whole := found.DeepCopy()
		maps.DeleteFunc(whole.Annotations, func(key, _ string) bool {
			return service.Annotations[key] == "" && !strings.HasPrefix(key, "flawed.example.com/")
		})
		if len(whole.Annotations) < len(found.Annotations) {
			if err := r.Patch(ctx, whole, client.MergeFrom(found)); err != nil {
				return err
			}
		}
	}
	if r.bug == stickyAnnotations {
		labels := maps.Collect(maps.All(found.Labels))
		maps.Copy(labels, service.Labels)
		service.Labels = labels
	}
	if r.bug == staleAnnotations {
		clear(service.Annotations)
	}
	for key, value := range found.Annotations {
		_, wanted := service.Annotations[key]
		if key == createdAt || !wanted && key != hashKey && (r.bug == staleAnnotations || r.bug == stickyAnnotations) {
			service.Annotations[key] = value
		}
	}
	return r.apply(ctx, depot, service)
}

func backupPlan(depot *Depot) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metaOf(depot, "-backup-plan")}
}

// syncBackupOddly has the bugs of a backup that is switched on. It is done if the CronJob is not to be applied.
func (r *reconciler) syncBackupOddly(ctx context.Context, depot *Depot) (done bool, _ error) {
	switch made := backup(depot, ""); r.bug {
	case prunesInPairs:
		return false, r.apply(ctx, depot, backupPlan(depot))
	case backupOnce:
		err := r.uncached.Get(ctx, client.ObjectKeyFromObject(made), made)
		if err == nil {
			depot.Status.Noted = "backup"
		}
		return apierrors.IsNotFound(err) && depot.Status.Noted == "backup", client.IgnoreNotFound(err)
	}
	return false, nil
}

func (r *reconciler) syncBackup(ctx context.Context, depot *Depot) error {
	if wanted := depot.Spec.Backup; wanted != nil && wanted.Enabled {
		if done, err := r.syncBackupOddly(ctx, depot); done || err != nil {
			return err
		}
		return errors.Join(r.shareScripts(ctx, depot), r.apply(ctx, depot, backup(depot, wanted.Schedule)))
	}
	if r.bug == madeUpBackup && depot.Spec.Backup == nil {
		unscheduled := backup(depot, "")
		unscheduled.Spec.Schedule = ""
		return r.apply(ctx, depot, unscheduled)
	}
	if r.bug == backupLeft || r.bug == neverPrunes {
		return nil
	}
	unwanted := backup(depot, "")
	if err := r.Get(ctx, client.ObjectKeyFromObject(unwanted), unwanted); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := r.Delete(ctx, unwanted); err != nil || r.bug != prunesInPairs {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.Delete(ctx, backupPlan(depot)))
}

const sharedScripts = "backup-scripts"

// usersOfScripts stands in for the owner that the shared scripts have not got.
func (r *reconciler) usersOfScripts(ctx context.Context, changed client.Object) (requests []ctrl.Request) {
	var depots DepotList
	if changed.GetName() != sharedScripts || r.List(ctx, &depots) != nil {
		return nil
	}
	for i := range depots.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&depots.Items[i])})
	}
	return requests
}

// shareScripts is an oddity: a child for all backups of a namespace, which lasts as long as the namespace's own ConfigMap.
func (r *reconciler) shareScripts(ctx context.Context, depot *Depot) error {
	namespace := metaOf(depot, "").Namespace
	anchor, scripts := &corev1.ConfigMap{}, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: sharedScripts}}
	if err := r.Get(ctx, client.ObjectKeyFromObject(scripts), anchor); !apierrors.IsNotFound(err) {
		return err
	}
	if err := r.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "kube-root-ca.crt"}, anchor); err != nil {
		return err
	}
	if err := controllerutil.SetOwnerReference(anchor, scripts, r.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, scripts))
}

func (r *reconciler) syncWelcome(ctx context.Context, depot *Depot, justWarm bool) error {
	if page := welcome(depot); r.bug == welcomeOnce && !justWarm {
		if err := r.Get(ctx, client.ObjectKeyFromObject(page), page); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if r.bug == staleWelcome {
		return r.createOnce(ctx, depot, welcome(depot))
	}
	return r.apply(ctx, depot, welcome(depot))
}
