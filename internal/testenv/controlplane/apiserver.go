package controlplane

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/controlplane/controller/clusterauthenticationtrust"

	"github.com/seatrial/seatrial/internal/testenv/inprocess"
	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/trace"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	tokenKeyFile    = "tokens.key"
)

var apiServerFlags = []string{
	"--etcd-servers=unix://" + etcdSocket,
	"--etcd-compaction-interval=0",
	"--etcd-db-metric-poll-interval=0",
	"--tls-cert-file=" + servingCertFile,
	"--tls-private-key-file=" + servingKeyFile,
	"--service-account-key-file=" + tokenKeyFile,
	"--service-account-signing-key-file=" + tokenKeyFile,
	"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
	"--service-cluster-ip-range=" + trace.ServiceRange.String(),
	"--advertise-address=" + ServiceIP,
	"--authorization-mode=RBAC",
	"--allow-privileged",
	"--enable-priority-and-fairness=false",
	"--feature-gates=APIResponseCompression=false",
	// It has no peers, and would announce itself to them with leases in etcd.
	"--feature-gates=UnknownVersionInteroperabilityProxy=false",
	"--kubelet-preferred-address-types=InternalIP",
	"--endpoint-reconciler-type=master-count", // the default takes etcd leases too
	// No node controller runs, which would take the taint "not-ready" off again.
	"--disable-admission-plugins=TaintNodesByCondition",
}

// startAPIServer follows kube-apiserver's own main, and hooks the interceptor in. The channel gets the reason if it stops.
func (c *ControlPlane) startAPIServer(ctx context.Context, opts Options) (stopped <-chan error, _ error) {
	if err := writeKeys(c.Authority); err != nil {
		return nil, err
	}
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	if opts.Webhooks != nil {
		app.SetServiceResolverForTests(opts.Webhooks)
	}
	config, err := apiServerConfig(ctx, opts)
	if err != nil {
		return nil, err
	}
	front, builtIn, custom := &config.Aggregator.GenericConfig.Config, config.KubeAPIs.ControlPlane.Generic, config.ApiExtensions
	config.KubeAPIs.KubeletClientConfig.Lookup = dialKubelet
	if config.KubeAPIs.ControlPlane.ClusterAuthenticationInfo, err = authenticationInfo(c.Authority); err != nil {
		return nil, err
	}

	// The API server is a client of its own too, and shares its informers with the controllers.
	var direct http.Handler
	loopback := front.LoopbackClientConfig
	loopback.TLSClientConfig = rest.TLSClientConfig{}
	loopback.Transport = inprocess.Transport{Server: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { direct.ServeHTTP(w, r) })}
	c.admin = rest.Config{Host: "https://" + opts.Listener.Addr().String(), BearerToken: loopback.BearerToken, Transport: loopback.Transport, QPS: -1}
	c.Informers = config.KubeAPIs.ControlPlane.VersionedInformers
	redirectInformers(c.Informers, transport.NewBearerAuthRoundTripper(loopback.BearerToken, loopback.Transport))

	var servers []*genericapiserver.GenericAPIServer
	buildChain, specs := front.BuildHandlerChainFunc, routes.OpenAPI{Config: builtIn.OpenAPIConfig, V3Config: builtIn.OpenAPIV3Config}
	front.BuildHandlerChainFunc = func(api http.Handler, config *genericapiserver.Config) http.Handler {
		if api = refuseStreams(api, c.isSimulated); opts.Lazy {
			api = c.lazyOpenAPI(ctx, api, specs, func() []*genericapiserver.GenericAPIServer { return servers })
		}
		filtered := buildChain(api, config)
		if opts.Lazy {
			filtered = essentialFilters(api, filtered, config)
		}
		direct = opts.Interceptor.Handler(asAdmin(api, config.RequestInfoResolver), config.RequestInfoResolver, loopback.BearerToken)
		return opts.Interceptor.Handler(filtered, config.RequestInfoResolver, loopback.BearerToken)
	}
	custom.ExtraConfig.CRDRESTOptionsGetter = storageOptions{custom.ExtraConfig.CRDRESTOptionsGetter, c.storage, opts.Interceptor}
	for _, each := range []*genericapiserver.Config{front, builtIn, &custom.GenericConfig.Config} {
		each.RESTOptionsGetter = storageOptions{each.RESTOptionsGetter, c.storage, opts.Interceptor}
		each.EffectiveVersion = linkedVersion{each.EffectiveVersion}
		each.Authorization.Authorizer = opts.Interceptor.Authorizer(each.Authorization.Authorizer)
		if opts.Lazy {
			each.SkipOpenAPIInstallation, each.OpenAPIConfig, each.EnableMetrics = true, nil, false
		}
	}
	builtIn.AdmissionControl = opts.Interceptor.Admission(builtIn.AdmissionControl)

	completed, err := config.Complete()
	if err != nil {
		return nil, err
	}
	server, err := app.CreateServerChain(completed)
	if err != nil {
		return nil, err
	}
	for each := server.GenericAPIServer; each != nil; each, _ = each.NextDelegate().(*genericapiserver.GenericAPIServer) {
		each.Handler.GoRestfulContainer.Router(newCachingRouter())
		servers = append(servers, each)
	}
	prepared, err := server.PrepareRun()
	if err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- prepared.Run(ctx) }()
	return result, nil
}

func apiServerConfig(ctx context.Context, opts Options) (*app.Config, error) {
	settings := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range settings.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	if err := flags.Parse(slices.Concat(apiServerFlags, versionFlags())); err != nil {
		return nil, err
	}
	settings.Etcd.SkipHealthEndpoints = true
	settings.Admission.GenericAdmission.Decorators = nil // they only time each plugin
	address := opts.Listener.Addr().(*net.TCPAddr)
	settings.SecureServing.Listener = opts.Listener
	settings.SecureServing.BindAddress, settings.SecureServing.BindPort = address.IP, address.Port
	if err := settings.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return nil, err
	}
	completed, err := settings.Complete(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(completed.Validate()...); err != nil {
		return nil, err
	}
	if completed.InformerName, err = cache.NewInformerName("kube-apiserver"); err != nil {
		return nil, err
	}
	return app.NewConfig(completed)
}

// authenticationInfo is what kubeadm's clusters publish in the ConfigMap extension-apiserver-authentication. Given
// as flags, each file would take one of the user's few inotify instances in every worker.
func authenticationInfo(authority *pki.Authority) (clusterauthenticationtrust.ClusterAuthenticationInfo, error) {
	ca, err := dynamiccertificates.NewStaticCAContent("client-ca", authority.PEM)
	return clusterauthenticationtrust.ClusterAuthenticationInfo{
		ClientCA: ca, RequestHeaderCA: ca,
		RequestHeaderAllowedNames:        headerrequest.StaticStringSlice{"front-proxy-client"},
		RequestHeaderUsernameHeaders:     headerrequest.StaticStringSlice{"X-Remote-User"},
		RequestHeaderUIDHeaders:          headerrequest.StaticStringSlice{},
		RequestHeaderGroupHeaders:        headerrequest.StaticStringSlice{"X-Remote-Group"},
		RequestHeaderExtraHeaderPrefixes: headerrequest.StaticStringSlice{"X-Remote-Extra-"},
	}, err
}

func writeKeys(authority *pki.Authority) error {
	cert, key, err := authority.Issue("kube-apiserver", "127.0.0.1", "localhost", ServiceIP,
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
	if err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(servingCertFile, cert, 0o600),
		os.WriteFile(servingKeyFile, key, 0o600),
		os.WriteFile(tokenKeyFile, tokenKey, 0o600),
	)
}
