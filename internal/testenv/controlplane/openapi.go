package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	crdsv2 "k8s.io/apiextensions-apiserver/pkg/controller/openapi"
	crdsv3 "k8s.io/apiextensions-apiserver/pkg/controller/openapiv3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"

	"github.com/seatrial/seatrial/internal/trace"
)

// To publish the OpenAPI documents is a third of the API server's start, and few operators read them.
// So with [Options.Lazy] they are built for the first request.

// lazyOpenAPI serves /openapi for a server and its delegates, which must have been told to skip it.
func (c *ControlPlane) lazyOpenAPI(ctx context.Context, next http.Handler, specs routes.OpenAPI, servers func() []*genericapiserver.GenericAPIServer) http.Handler {
	documents := sync.OnceValue(func() http.Handler { return c.publishOpenAPI(ctx, specs, servers()) })
	// The API server's admission asks for them every 5 s, and needs them only for a mutating policy.
	var hasPolicy atomic.Bool
	c.WhenNeeded(func(v trace.Version) bool { return v.Ref.Kind == "MutatingAdmissionPolicy" }, func() error {
		hasPolicy.Store(true)
		documents()
		time.Sleep(5 * time.Second)
		return nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isAdmission := r.TLS != nil && r.TLS.ServerName == genericapiserver.LoopbackClientServerNameOverride
		if strings.HasPrefix(r.URL.Path, "/openapi/") && (!isAdmission || hasPolicy.Load()) {
			documents().ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (c *ControlPlane) publishOpenAPI(ctx context.Context, specs routes.OpenAPI, servers []*genericapiserver.GenericAPIServer) http.Handler {
	all, roots := restful.NewContainer(), sets.New[string]()
	for _, server := range servers {
		for _, service := range server.Handler.GoRestfulContainer.RegisteredWebServices() {
			if root := service.RootPath(); !roots.Has(root) { // each server has /version
				roots.Insert(root)
				all.Add(service)
			}
		}
	}
	documents := mux.NewPathRecorderMux("openapi")
	v2, builtIn := specs.InstallV2(all, documents)
	v3 := specs.InstallV3(all, documents)

	informers := externalversions.NewSharedInformerFactory(clientset.NewForConfigOrDie(c.Config(trace.Server)), 0)
	crds := informers.Apiextensions().V1().CustomResourceDefinitions()
	forV2, forV3 := crdsv2.NewController(crds), crdsv3.NewController(crds)
	informers.Start(ctx.Done())
	informers.WaitForCacheSync(ctx.Done())
	go forV2.Run(builtIn, v2, ctx.Done())
	go forV3.Run(v3, ctx.Done())
	existing, _ := crds.Lister().List(labels.Everything()) // a cache cannot fail
	// A CRD whose schema cannot be published stays out, as on any cluster.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 10*time.Second, false, func(ctx context.Context) (bool, error) {
		return publishes(ctx, documents, existing), nil
	})
	return documents
}

func publishes(ctx context.Context, documents http.Handler, crds []*apiextensionsv1.CustomResourceDefinition) bool {
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
				continue
			}
			document := httptest.NewRecorder()
			documents.ServeHTTP(document, httptest.NewRequestWithContext(ctx, http.MethodGet, "/openapi/v3/apis/"+crd.Spec.Group+"/"+version.Name, nil))
			if !strings.Contains(document.Body.String(), fmt.Sprintf(`"kind":%q`, crd.Spec.Names.Kind)) {
				return false
			}
		}
	}
	return true
}
