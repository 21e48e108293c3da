package hazard

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// DataHolders returns a claim, a volume, a Namespace and a CRD, all named after unique.
func DataHolders(unique string) []string {
	return []string{
		volumeClaim,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: ` + unique + `},
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: manual, hostPath: {path: /data}}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: ` + unique + `-data}}`,
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: records.` + unique + `.example.org},
  spec: {group: ` + unique + `.example.org, scope: Namespaced, names: {kind: Record, plural: records},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
	}
}

func (x *Trial) dataHolders() []object {
	var objects []object
	for _, text := range DataHolders(x.Owner.Namespace) {
		objects = append(objects, x.Object(text))
	}
	return objects
}

func (x *Trial) expectKept(objects ...object) {
	for _, u := range objects {
		expect(!x.gone(u), "%s %s is deleted", u.GetKind(), u.GetName())
	}
}

// deleteOwner waits for the garbage collector to take its own finalizer off the owner,
// as it usually has before an operator looks. Then it reconciles, if the owner is there.
func (x *Trial) deleteOwner(policy metav1.DeletionPropagation, children ...object) {
	owner := x.Object(configMap, "metadata: {name: owner}")
	x.must(x.admin.Delete(x.t.Context(), owner, client.PropagationPolicy(policy)))
	testcluster.AwaitCollector(x.t, x.admin, owner)
	if x.Get(owner) != nil {
		x.sync(children...)
	}
	expect(x.Get(owner) == nil, "the owner hangs")
}

// expectOutlivesOwner goes by the reference as well, since the garbage collector may
// follow it later.
func (x *Trial) expectOutlivesOwner(children ...object) {
	x.deleteOwner(metav1.DeletePropagationBackground, children...)
	x.expectKept(children...)
	for _, u := range children {
		x.has(u, "metadata.ownerReferences", absent)
	}
}

// applyAsVersion1 leaves u as the kit's first release did, with a controller reference.
func (x *Trial) applyAsVersion1(base string, patches ...string) object {
	marks := fmt.Sprintf(`metadata: {annotations: {child.seatrial/v1-owner: ConfigMap/%s/owner, child.seatrial/v1-digest: 5f1d7c0e9a3b48d2b6c4e8a07f92d135}}`, x.Owner.Namespace)
	marked := x.Object(base, append(patches, managedBy, marks, referTo(x.Owner, true))...)
	x.must(x.admin.Apply(x.t.Context(), client.ApplyConfigurationFromUnstructured(marked), client.FieldOwner(Operator+"/v1"), client.ForceOwnership))
	x.touched = append(x.touched, marked)
	return x.Object(base, patches...)
}

// remoteChildren cannot carry a reference to the owner.
func (x *Trial) remoteChildren() []object {
	return []object{
		x.Object(configMap, "metadata: {namespace: "+testcluster.Namespace(x.t, x.admin)+"}"),
		x.Object("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + x.Owner.Namespace + "}}"),
	}
}

var dataRows = []Row{
	{"An unwanted claim, volume, Namespace or CRD stays", func(x *Trial) {
		holders := x.dataHolders()
		inside := x.Object(volumeClaim, "metadata: {namespace: "+x.Owner.Namespace+"-data}")
		x.sync(holders...)
		x.sync(append(holders, inside)...)
		x.sync()
		x.expectKept(append(holders, inside)...)
	}},
	{"A claim, volume, Namespace or CRD outlives its owner", func(x *Trial) {
		holders := x.dataHolders()
		x.sync(append(x.remoteChildren(), holders...)...)
		x.expectOutlivesOwner(holders...)
	}},
	{"An adopted claim outlives its owner", func(x *Trial) {
		const other = "metadata: {name: other}"
		x.createAs("user", x.Object(volumeClaim, managedBy))
		x.createAs("user", x.Object(volumeClaim, other, referTo(x.Owner, false)))
		claims := []object{x.Object(volumeClaim), x.Object(volumeClaim, other)}
		x.sync(claims...)
		x.expectOutlivesOwner(claims...)
	}},
	{"A claim that an older release tied to its owner outlives it, wanted or not", func(x *Trial) {
		const adopted = "metadata: {name: adopted}"
		x.createAs("user", x.Object(volumeClaim, adopted, referTo(x.Owner, true))) // so two managers own the reference
		wanted := []object{x.applyAsVersion1(volumeClaim), x.applyAsVersion1(volumeClaim, adopted)}
		unwanted := x.applyAsVersion1(volumeClaim, "metadata: {name: unwanted}")
		x.sync(wanted...)
		x.expectOutlivesOwner(append(wanted, unwanted)...)
	}},
	{"Such a claim outlives its owner while the spec is invalid", func(x *Trial) {
		data := x.applyAsVersion1(volumeClaim)
		expect(x.Try(x.Object(Deployment, invalid)) != nil, "no error says so")
		x.expectOutlivesOwner(data)
	}},
	{"A claim is not deleted to be recreated", func(x *Trial) {
		x.recreate = true
		data := x.Object(volumeClaim)
		x.sync(data)
		uid := x.Get(data).GetUID()
		err := x.outcome(x.Object(volumeClaim, "spec: {accessModes: [ReadWriteMany]}"))
		expect(!x.gone(data) && x.Get(data).GetUID() == uid, "it was deleted")
		expect(err != nil, "no error says so")
	}},
	{"`--cascade=orphan` spares children in another namespace or of cluster scope", func(x *Trial) {
		children := x.remoteChildren()
		x.sync(children...)
		x.restart()
		x.deleteOwner(metav1.DeletePropagationOrphan, children...)
		x.expectKept(children...)
	}},
}
