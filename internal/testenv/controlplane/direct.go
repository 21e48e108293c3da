package controlplane

import (
	"net/http"
	"time"

	"github.com/emicklei/go-restful/v3"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/informers"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
)

// Each request takes the shortest way that gives it the same answer.

// asAdmin stands in for the API server's filters for the clients in this process, who may do anything.
func asAdmin(api http.Handler, resolver request.RequestInfoResolver) http.Handler {
	admin := &user.DefaultInfo{Name: user.APIServerUser, Groups: []string{user.AllAuthenticated, user.SystemPrivilegedGroup}}
	return withContext(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.ServeHTTP(w, r.WithContext(request.WithUser(r.Context(), admin)))
	}), resolver)
}

// essentialFilters leaves out tracing, logging, limits on load, and the goroutine that times a request.
func essentialFilters(api, full http.Handler, config *genericapiserver.Config) http.Handler {
	auth := config.Authentication
	handler := filters.WithAuthorization(api, config.Authorization.Authorizer, config.Serializer)
	handler = filters.WithAuthentication(handler, auth.Authenticator, filters.Unauthorized(config.Serializer), auth.APIAudiences, auth.RequestHeaderConfig)
	handler = withContext(filters.WithCacheControl(filters.WithWarningRecorder(handler)), config.RequestInfoResolver)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
			handler.ServeHTTP(w, r)
		} else {
			full.ServeHTTP(w, r)
		}
	})
}

// withContext adds what the API's handlers expect of a request's context.
func withContext(handler http.Handler, resolver request.RequestInfoResolver) http.Handler {
	return filters.WithAuditInit(filters.WithRequestReceivedTimestamp(filters.WithRequestInfo(handler, resolver)))
}

// redirectInformers gives the API server's own informers another transport. Their factory
// is made with its client, and shows that only to the constructor of an informer.
func redirectInformers(factory informers.SharedInformerFactory, transport http.RoundTripper) {
	factory.InformerFor(&appsv1.ControllerRevision{}, func(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		client.CoreV1().RESTClient().(*rest.RESTClient).Client.Transport = transport // all API groups share that HTTP client
		return appsinformers.NewControllerRevisionInformer(client, metav1.NamespaceAll, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	})
}

// A cachingRouter remembers routes, since the default one matches a request against each route of its API group.
type cachingRouter struct {
	restful.CurlyRouter
	known *lru.Cache
}

func newCachingRouter() cachingRouter { return cachingRouter{known: lru.New(1024)} }

func (c cachingRouter) SelectRoute(services []*restful.WebService, r *http.Request) (*restful.WebService, *restful.Route, error) {
	type (
		question struct {
			method, path, contentType, accept string
			hasBody                           bool
		}
		answer struct {
			service *restful.WebService
			route   *restful.Route
		}
	)
	key := question{r.Method, r.URL.Path, r.Header.Get("Content-Type"), r.Header.Get("Accept"), r.ContentLength != 0}
	if known, found := c.known.Get(key); found {
		return known.(answer).service, known.(answer).route, nil
	}
	service, route, err := c.CurlyRouter.SelectRoute(services, r)
	if err == nil {
		c.known.Add(key, answer{service, route})
	}
	return service, route, err
}
