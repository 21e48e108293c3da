package child_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
)

func TestAGeneratedValueStaysThoughTheCacheIsBehind(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync(""))
	f.frozen.Store(true)
	for i, actions := range []string{"created", "unchanged"} {
		secret := keys([]string{"first", "second"}[i])
		f.must(f.syncer.KeepGenerated(t.Context(), f.owner, secret))
		if f.must(f.sync(actions, secret)); string(secret.Data["password"]) != "first" {
			t.Fatalf("the password is %s", secret.Data["password"])
		}
	}
	more := keys("third")
	more.StringData["token"] = "new"
	if f.must(f.syncer.KeepGenerated(t.Context(), f.owner, more)); string(more.Data["password"])+" "+string(more.Data["token"]) != "first new" {
		t.Errorf("with another key it has %s", more.Data)
	}
}

func TestAStrangersSecretGivesNoValue(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	strangers, own := keys("theirs"), keys("ours")
	strangers.Namespace = f.owner.Namespace
	f.must(f.admin.Create(t.Context(), strangers))
	if f.must(f.syncer.KeepGenerated(t.Context(), f.owner, own)); string(own.Data["password"]) != "ours" {
		t.Errorf("the password is %s", own.Data["password"])
	}
}

func workload(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}},
	}}
}

// outdated returns a Syncer whose owner has a generation, and a status that no controller writes.
// With it come that owner as it was, and as it is after an edit.
func outdated(f *fixture) (syncer *child.Syncer, old, current *batchv1.CronJob) {
	syncer, err := child.New(f.Context(), f.Process, child.Options{Name: "other", Owner: &batchv1.CronJob{}, Kinds: hazard.Kinds()})
	f.must(err)
	job := batchv1.JobSpec{Template: workload("boss", 1).Spec.Template}
	job.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	old = &batchv1.CronJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "boss"},
		Spec:       batchv1.CronJobSpec{Schedule: "@daily", Suspend: new(true), JobTemplate: batchv1.JobTemplateSpec{Spec: job}},
	}
	f.must(f.admin.Create(f.Context(), old))
	current = old.DeepCopy()
	f.edit(current, "user", `{"spec": {"schedule": "@weekly"}}`)
	return syncer, old, current
}

// noteGeneration keeps it in a field that a CronJob's status has.
func noteGeneration(owner *batchv1.CronJob) func() {
	return func() { owner.Status.LastScheduleTime = new(metav1.Unix(owner.Generation, 0)) }
}

func TestAnOutdatedOwnerTakesNothingAway(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	syncer, old, current := outdated(f)
	_, err := syncer.Sync(t.Context(), current, settings("1"), workload("web", 3))
	f.must(err)
	for name, children := range map[string][]any{"a child": {workload("web", 3)}, "replicas": {settings("1"), workload("web", 1)}} {
		if changes, err := syncer.Sync(t.Context(), old, children...); err == nil || !strings.Contains(err.Error(), "has changed since") {
			t.Errorf("without %s: %s, and %v", name, changes, err)
		}
	}
	if changes, err := syncer.Sync(t.Context(), current, workload("web", 1)); err != nil || len(changes) != 2 || changes[0].Action != child.Updated || changes[1].Action != child.Deleted {
		t.Errorf("the current owner gives %s, and %v", changes, err)
	}
}

func TestAStatusDoesNotGoBackwards(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	syncer, old, current := outdated(f)
	for _, owner := range []*batchv1.CronJob{old.DeepCopy(), current, old} {
		result, err := syncer.WriteStatus(t.Context(), owner, noteGeneration(owner))
		if err != nil || result.IsZero() != (owner == current) {
			t.Errorf("generation %d gives %+v and %v", owner.Generation, result, err)
		}
	}
	if f.must(f.admin.Get(t.Context(), client.ObjectKeyFromObject(old), old)); old.Status.LastScheduleTime.Unix() != 2 {
		t.Errorf("the status is of generation %d", old.Status.LastScheduleTime.Unix())
	}
}

func TestAStatusThatOnlyLooksUnchangedIsTriedAgain(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	syncer, _, current := outdated(f)
	cached := current.DeepCopy()
	_, err := syncer.WriteStatus(t.Context(), current, noteGeneration(current))
	f.must(err)
	if result, err := syncer.WriteStatus(t.Context(), cached, func() {}); err != nil || result.IsZero() {
		t.Errorf("it gives %+v and %v", result, err)
	}
}

func TestAnOwnerWithNoStatusSubresourceIsAnError(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	if _, err := f.syncer.WriteStatus(t.Context(), f.owner, func() { f.owner.Labels = map[string]string{"a": "b"} }); err == nil {
		t.Error("nothing says that the status was not written")
	}
}
