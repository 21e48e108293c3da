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
	"k8s.io/apiserver/pkg/registry/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/controlplane/controller/clusterauthenticationtrust"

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
	"--kubelet-preferred-address-types=InternalIP",
	"--endpoint-reconciler-type=master-count", // the default takes etcd leases too
	// No node controller runs, which would take the taint "not-ready" off again.
	"--disable-admission-plugins=TaintNodesByCondition",
}

type apiServer struct {
	handler    http.Handler
	adminToken string
	stopped    <-chan error
}

// startAPIServer follows kube-apiserver's own main, and hooks the interceptor in.
func (c *ControlPlane) startAPIServer(ctx context.Context, opts Options) (*apiServer, error) {
	if err := writeKeys(c.Authority); err != nil {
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
	config.KubeAPIs.KubeletClientConfig.Lookup = dialKubelet
	if config.KubeAPIs.ControlPlane.ClusterAuthenticationInfo, err = authenticationInfo(c.Authority); err != nil {
		return nil, err
	}

	buildChain := front.BuildHandlerChainFunc
	front.BuildHandlerChainFunc = func(api http.Handler, config *genericapiserver.Config) http.Handler {
		return opts.Interceptor.Handler(buildChain(refuseStreams(api, c.podExists), config), config.RequestInfoResolver, adminToken)
	}
	for _, getter := range []*generic.RESTOptionsGetter{&builtIn.RESTOptionsGetter, &custom.GenericConfig.RESTOptionsGetter, &custom.ExtraConfig.CRDRESTOptionsGetter} {
		*getter = opts.Interceptor.Storage(directOptions{*getter, c.storage}, c.storage.purge)
	}
	for _, each := range []*genericapiserver.Config{front, builtIn, &custom.GenericConfig.Config} {
		each.EffectiveVersion = linkedVersion{each.EffectiveVersion}
		each.Authorization.Authorizer = opts.Interceptor.Authorizer(each.Authorization.Authorizer)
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
