package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

func TestChurnLeavesTheOperatorsOwnObjectsOut(t *testing.T) {
	expectAll(t, churn, []scenario{
		{"a serving certificate is issued at each start", both(serves, when(func(w *world) bool { return w.Step.Means == trial.Restart }, ticks("Secret operator-system/webhook-cert", "stringData: {cert: ?}"))), "pass"},
	}, tierEdit)
}

func TestDeletionSparesWhatIsShared(t *testing.T) {
	expectAll(t, deletion, []scenario{{"a shared child whose name happens to hold the sample's", shares("ClusterRole shop-operator-agent"), "pass"}})
}

func TestIsolationOfOddNeighbours(t *testing.T) {
	expectAll(t, isolation, []scenario{
		{"a singleton says that one already exists", func(w *world) {
			forEach(func(w *world, owner, name string) {
				if w.PutOnce("ConfigMap config", "data: {for: ?}", name); w.Field("ConfigMap config", "data.for") != name {
					w.StatusOf(owner, "conditions: [{type: Ready, status: 'False', reason: Refused, message: a Store already exists in this namespace}]")
				}
			})(w)
		}, "refused"},
		{"cluster-scoped, with a digest in a shared child", forEach(func(w *world, _, name string) {
			w.Sync("Deployment proxy", "spec: {template: {metadata: {labels: {sum: ?}}}}", fmt.Sprint(len(name)))
		}), "pass"},
		{"it serves one name only", func(w *world) {
			if w.Get("Store shop") != nil {
				w.Own("Store shop", "Service shop", "")
			}
		}, "moot"},
		{"a long name silently gets nothing", beyond(func(*world, string, string) {}), "error"},
	})
	named := editOf("spec.note", "configName: settings", "configName: settings, note: x")
	expectAll(t, isolation, []scenario{{"the sample itself names the child", forEach(func(w *world, owner, name string) {
		w.Sync(fmt.Sprint("ConfigMap ", w.Field(owner, "spec.configName")), "data: {for: ?}", name)
	}), "pass"}}, named)
}

func TestAnOptionalWriteThatIsShruggedOff(t *testing.T) {
	reconcile := both(denied("create", "servicemonitors.monitoring.coreos.com"), func(w *world) { w.Log("INFO no monitoring, going on") }, serves, says("phase: Ready"))
	expect(t, reviewed(t, both(reconcile, reconcile, reconcile)), "warning")
}

func TestAPanicOnAnEditThatOnlyRollbackMakes(t *testing.T) {
	op := both(runs("Deployment app"), when(func(w *world) bool { return strings.Contains(fmt.Sprint(w.Spec("image")), trial.Unobtainable) }, func(w *world) { w.Log("panic: no such image") }))
	bad := editOf("spec.image", "image: app", "image: app-"+trial.Unobtainable)
	if len(panics.Review(afterOutages(wholeLab(op, imageEdit), op, editExperiment(bad).Steps), nil)) == 0 {
		t.Error("no planned case of panic meets it, and the review passes it over")
	}
}

func TestStaleConfigThatSomethingElseReloads(t *testing.T) {
	expectAll(t, update, []scenario{
		{"a native reload sidecar", reads(fromMount + ", initContainers: [{name: config-reloader, restartPolicy: Always}]"), "pass"},
		{"Reloader is asked to roll the pods", both(reads(fromEnv), func(w *world) {
			w.Sync("Deployment app", "metadata: {annotations: {reloader.stakater.com/auto: 'true'}}")
		}), "pass"},
	}, tierEdit)
}

func TestAnExperimentCutShortIsInconclusive(t *testing.T) {
	lab := wholeLab(serves)
	e := Experiment{Aspect: atRest, Steps: Create(lab.Sample)}
	lab.Patient = nil
	expect(t, churn.Judge(lab, e), "inconclusive")
	if got := lab.Describe(Experiment{Steps: trial.Case{faulted(apply(lab.Sample), trial.Fault{}, "kil")}})[0]; strings.Contains(got, "%!") {
		t.Error(got)
	}
}

func TestARollbackWithNoGoodSpec(t *testing.T) {
	lab := wholeLab(runs("Deployment app"), imageEdit)
	experiments, _ := rollback.Plan(lab)
	expect(t, rollback.Judge(lab, experiments[0].with(experiments[0].Steps[:2])), "inconclusive")
}

func TestWhatIsMadeOnceOnPurpose(t *testing.T) {
	expectAll(t, drift, []scenario{
		{"a one-shot pod", both(serves, when(atFirst, func(w *world) {
			w.Own(shop, "Pod bootstrap", "spec: {restartPolicy: Never}, status: {phase: Succeeded}")
		})), "pass"},
	})
	expectAll(t, deletion, []scenario{
		{"a kept password under a random name", both(serves, when(func(w *world) bool { return exists(w) && len(w.All("Secret")) == 0 }, func() operator {
			n := 0
			return func(w *world) {
				n++
				w.Put(fmt.Sprint("Secret shop-login-x7k2", n), "metadata: {generateName: shop-login-}, data: {password: ?}", fmt.Append(nil, "password-", n))
			}
		}())), "pass"},
	})
}
