package controlplane

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/registry/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/seatrial/seatrial/internal/testenv/pki"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	tokenKeyFile    = "tokens.key"
)

var apiServerFlags = []string{
	"--etcd-servers=" + etcdURL.String(),
	"--etcd-compaction-interval=0", // directStorage compacts
	"--tls-cert-file=" + servingCertFile,
	"--tls-private-key-file=" + servingKeyFile,
	"--service-account-key-file=" + tokenKeyFile,
	"--service-account-signing-key-file=" + tokenKeyFile,
	"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
	"--service-cluster-ip-range=" + serviceRange,
	"--advertise-address=" + ServiceIP,
	"--authorization-mode=RBAC",
	"--allow-privileged",
	"--enable-priority-and-fairness=false",
	"--feature-gates=APIResponseCompression=false",
	// It has no peers, and would announce itself to them with etcd leases that bypass serializedLeases.
	"--feature-gates=UnknownVersionInteroperabilityProxy=false",
	// No node has such an address, so exec and logs fail at once, and ask no name server.
	"--kubelet-preferred-address-types=ExternalDNS",
	"--endpoint-reconciler-type=none",
	// No node controller runs, which would take the taint "not-ready" off again.
	"--disable-admission-plugins=TaintNodesByCondition",
}

type apiServer struct {
	handler    http.Handler
	adminToken string
	stopped    <-chan error
}

// startAPIServer follows kube-apiserver's own main, and hooks the interceptor in.
func startAPIServer(ctx context.Context, opts Options, authority *pki.Authority, direct *directStorage) (*apiServer, error) {
	if err := writeKeys(authority); err != nil {
		return nil, err
	}
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	if opts.Webhooks != nil {
		app.SetServiceResolverForTests(opts.Webhooks)
	}
	config, err := apiServerConfig(ctx, opts.Listener)
	if err != nil {
		return nil, err
	}
	front, builtIn, custom := &config.Aggregator.GenericConfig.Config, config.KubeAPIs.ControlPlane.Generic, config.ApiExtensions
	adminToken := front.LoopbackClientConfig.BearerToken

	buildChain := front.BuildHandlerChainFunc
	front.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		return opts.Interceptor.Handler(buildChain(api, c), c.RequestInfoResolver, adminToken)
	}
	for _, getter := range []*generic.RESTOptionsGetter{&builtIn.RESTOptionsGetter, &custom.GenericConfig.RESTOptionsGetter, &custom.ExtraConfig.CRDRESTOptionsGetter} {
		*getter = opts.Interceptor.Storage(directOptions{*getter, direct})
	}
	for _, c := range []*genericapiserver.Config{front, builtIn, &custom.GenericConfig.Config} {
		c.EffectiveVersion = linkedVersion{c.EffectiveVersion}
		c.Authorization.Authorizer = opts.Interceptor.Authorizer(c.Authorization.Authorizer)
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
	prepared, err := server.PrepareRun()
	if err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- prepared.Run(ctx) }()
	return &apiServer{handler: server.GenericAPIServer.Handler, adminToken: adminToken, stopped: result}, nil
}

func apiServerConfig(ctx context.Context, listener net.Listener) (*app.Config, error) {
	settings := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range settings.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	if err := flags.Parse(slices.Concat(apiServerFlags, versionFlags())); err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	settings.SecureServing.Listener = listener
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
