package hazard

import (
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const invalid = "spec: {minReadySeconds: -1}"

var lifecycleRows = []Row{
	{"An immutable field gives an error that can be told from a bad value", func(x *Trial) {
		web := x.Object(Deployment)
		x.sync(web)
		err := x.outcome(x.Object(Deployment, otherSelector))
		expect(err != nil && x.IsImmutable(err), "a new selector gives %v", err)
		x.has(web, "spec.selector.matchLabels.app", "web")
		err = x.outcome(x.Object(Deployment, invalid))
		expect(err != nil && !x.IsImmutable(err), "a bad value passes for an immutable field")
	}},
	{"A Service that cannot stop being headless says so", func(x *Trial) {
		x.sync(x.Object(Service, "spec: {clusterIP: None}"))
		err := x.outcome(x.Object(Service))
		expect(err != nil && x.IsImmutable(err), "the error is %v", err)
	}},
	{"A child is recreated on request, across a crash", func(x *Trial) {
		x.recreate = true
		x.sync(x.Object(Deployment))
		crashed := false
		x.Process.Intercept(func(r *http.Request) error {
			if crashed {
				return errors.New("the operator has crashed")
			}
			crashed = r.Method == http.MethodDelete
			return nil
		})
		expect(x.Try(x.Object(Deployment, otherSelector)) != nil && crashed, "it was not deleted")
		x.restart()
		x.sync(x.Object(Deployment, otherSelector))
		x.has(x.Object(Deployment), "spec.selector.matchLabels.app", "other")
	}},
	{"A child is not deleted for a replacement that is invalid", func(x *Trial) {
		x.recreate = true
		web := x.Object(Deployment)
		x.sync(web)
		expect(x.Try(x.Object(Deployment, otherSelector, invalid)) != nil, "no error says so")
		expect(!x.gone(web), "it was deleted")
	}},
	{"Unwanted children are pruned, after a restart too, but not claims", func(x *Trial) {
		web, settings, data := x.Object(Service), x.Object(configMap), x.Object(volumeClaim)
		x.sync(web, settings, data)
		x.restart()
		x.sync(settings)
		expect(x.gone(web), "the Service stays")
		expect(!x.gone(settings) && !x.gone(data), "too much was deleted")
	}},
	{"Pruning waits until the applies succeed", func(x *Trial) {
		old := x.Object(configMap)
		x.sync(old)
		expect(x.Try(x.Object(Deployment, invalid)) != nil, "no error says so")
		expect(!x.gone(old), "it was pruned first")
		x.sync(x.Object(Deployment))
		expect(x.gone(old), "it is never pruned")
	}},
	goWithOwner("Children in another namespace or of cluster scope go with their owner", metav1.DeletePropagationBackground),
	goWithOwner("They go with an owner that is deleted in the foreground too", metav1.DeletePropagationForeground),
}

func goWithOwner(name string, policy metav1.DeletionPropagation) Row {
	return Row{name, func(x *Trial) {
		children := x.remoteChildren()
		x.sync(children...)
		for _, u := range children {
			x.has(u, "metadata.ownerReferences", absent)
		}
		x.restart()
		x.deleteOwner(policy, children...)
		for _, u := range children {
			expect(x.gone(u), "%s stays behind", u.GetKind())
		}
	}}
}
