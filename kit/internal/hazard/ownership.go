package hazard

import (
	"net/http"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (x *Trial) expectAdopted(patch string) {
	web := x.Object(Service, managedBy)
	old := x.createAs(FormerManager, x.Object(Service, patch))
	x.sync(web)
	live := x.Get(web)
	expect(live.GetUID() == old.GetUID(), "it was replaced")
	expect(metav1.IsControlledBy(live, x.Owner), "the owner does not control it")
	expect(live.GetLabels()["app.kubernetes.io/managed-by"] == Operator, "it lacks the label")
}

func (x *Trial) expectLeftAlone(patches ...string) {
	theirs := x.createAs("stranger", x.Object(configMap, append(patches, "data: {a: theirs}")...))
	err := x.Try(x.Object(configMap))
	expect(x.Get(theirs).GetResourceVersion() == theirs.GetResourceVersion(), "it was written")
	expect(err != nil, "no error says so")
}

var ownershipRows = []Row{
	{"Fields that an older release wrote with Update can be removed, and no one else's", func(x *Trial) {
		web := x.Object(Service)
		x.createAs(FormerManager, x.Object(Service, managedBy, referTo(x.Owner, true), "metadata: {annotations: {old: a}}"))
		x.editAs("other", web, "metadata: {annotations: {theirs: b}}")
		x.sync(web)
		x.has(web, "metadata.annotations.old", absent)
		x.has(web, "metadata.annotations.theirs", "b")
	}},
	{"An object with the operator's label is adopted", func(x *Trial) { x.expectAdopted(managedBy) }},
	{"An object with a non-controller reference is adopted and labelled", func(x *Trial) { x.expectAdopted(referTo(x.Owner, false)) }},
	{"Another controller's object is left alone", func(x *Trial) {
		x.expectLeftAlone(managedBy, referTo(x.newOwner(x.Owner.Namespace, "rival"), true))
	}},
	{"A stranger's object is left alone", func(x *Trial) { x.expectLeftAlone() }},
	{"A stranger's object is left alone on a cache miss", func(x *Trial) { x.expectLeftAlone("metadata: {labels: {" + Uncached + ": always}}") }},
	{"A stranger's object is left alone if it appears just before the write", func(x *Trial) {
		var once sync.Once
		x.Process.Intercept(func(r *http.Request) error {
			if isWrite(r) {
				once.Do(func() { x.createAs("stranger", x.Object(configMap, "data: {a: theirs}")) })
			}
			return nil
		})
		err := x.Try(x.Object(configMap))
		x.has(x.Object(configMap), "data.a", "theirs")
		expect(err != nil, "no error says so")
	}},
}
