package child_test

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
)

func TestSlicesStandForTheirItems(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	web := hazard.Parse(t, hazard.Service)
	f.must(f.sync("created created", []client.Object{settings("1"), web}))
	f.must(f.sync("unchanged unchanged", []*corev1.ConfigMap{settings("1")}, []any{[]any{web}}))
	f.must(f.sync("unchanged unchanged", []corev1.ConfigMap{*settings("1")}, web))
	headless := hazard.Parse(t, hazard.Service, "spec: {clusterIP: None}")
	f.must(f.sync("unchanged recreated", child.Recreate([]any{settings("1"), headless})))
}

func TestNilIsNoChild(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created created", settings("1"), hazard.Parse(t, hazard.Service)))
	var service *corev1.Service
	f.must(f.sync("unchanged deleted", nil, settings("1"), service, child.Recreate(service), child.RestartOn(nil, settings("1")), []client.Object{nil}))
}

func TestRestartOn(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	web := hazard.Parse(t, hazard.Deployment)
	f.must(f.sync("created", child.RestartOn(web, settings("1"))))
	live := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	// It is stored: another value would restart every user's pods on an upgrade.
	if f.read(live); live.Spec.Template.Annotations["child.seatrial/v1-checksum"] != "832698d3eb39108d2922e0032a8208c5" {
		t.Errorf("the template's annotations are %v", live.Spec.Template.Annotations)
	}
	labelled := corev1ac.ConfigMap("settings", "").WithLabels(map[string]string{"b": "c"}).WithData(map[string]string{"a": "1"})
	f.must(f.sync("unchanged", child.RestartOn(web, labelled, (*corev1.Secret)(nil))))
	f.must(f.sync("updated", child.RestartOn(web, settings("2"))))
	f.must(f.sync("updated", child.RestartOn(web, settings("2"), keys("a"))))
	f.must(f.sync("updated", child.Recreate(child.RestartOn(web, settings("2"), keys("b")))))
}

func TestRestartWaitsForItsConfig(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	children := func(value string) []any {
		config := settings(value)
		config.Immutable = new(true)
		return []any{child.Recreate(config), child.RestartOn(hazard.Parse(t, hazard.Deployment), config), keys("a")}
	}
	f.must(f.sync("created created created", children("1")))
	live := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	f.read(live)
	generation := live.Generation

	refused := children("2")
	refused[0] = settings("2")
	if err := f.sync("refused waiting unchanged", refused); !errors.Is(err, reconcile.TerminalError(nil)) {
		t.Errorf("the error is %v, want a terminal one", err)
	}
	old := settings("")
	f.edit(old, "other", `{"metadata": {"finalizers": ["example.org/hold"]}}`)
	f.must(f.sync("waiting waiting unchanged", children("2")))
	if f.read(live); live.Generation != generation {
		t.Error("the pods were rolled on the old data")
	}
	f.must(f.admin.Patch(t.Context(), old, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
	f.must(f.sync("created updated unchanged", children("2")))
}
