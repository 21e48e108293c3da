package child_test

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// In an operator the cluster is the manager, and the owner is a custom resource.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	c := must(cluster.New(must(testcluster.RESTConfig())))
	children := must(child.New(ctx, c, child.Options{
		Name:  "shop-operator",
		Owner: &corev1.ServiceAccount{},
		Kinds: []client.Object{&corev1.Service{}, &corev1.ConfigMap{}},
	}))
	go func() { _ = c.Start(ctx) }()
	c.GetCache().WaitForCacheSync(ctx)
	owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "shop-"}}
	if err := c.GetClient().Create(ctx, owner); err != nil {
		panic(err)
	}
	for c.GetCache().Get(ctx, client.ObjectKeyFromObject(owner), owner) != nil {
		time.Sleep(time.Millisecond) // a controller is called once the cache has the owner
	}

	web := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	settings := corev1ac.ConfigMap("settings", "").WithData(map[string]string{"color": "blue"})
	fmt.Println(must(children.Sync(ctx, owner, web, settings)))

	web.Annotations = map[string]string{"team": "shop"}
	fmt.Println(must(children.Sync(ctx, owner, web)))
	fmt.Println(must(children.Sync(ctx, owner, web)))
	fmt.Println(must(children.Sync(ctx, owner)))
	// Output:
	// Service default/web created
	// ConfigMap default/settings created
	// Service default/web updated
	// ConfigMap default/settings deleted
	// Service default/web unchanged
	// Service default/web deleted
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
