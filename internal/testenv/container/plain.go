package container

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Plain is the runtime for systems that cannot confine the operator: an ordinary
// process, with a private kubeconfig, HOME and TMPDIR and a scrubbed environment.
type Plain struct {
	Dir    string
	Server string
}

// Root implements [Runtime].
func (p Plain) Root() string { return p.Dir }

// Dials implements [Runtime]. A plain process's dials cannot be seen.
func (Plain) Dials() []string { return nil }

// Reach implements [Runtime].
func (Plain) Reach(Hosts) error {
	return errors.New("services need Linux, with user namespaces or Landlock, since nothing else lets seatrial answer for a host")
}

var (
	// Leader election reads its namespace from a path that only a container has.
	leaderElection = regexp.MustCompile(`^--?(leader-elect|enable-leader-election)(=true)?$`)
	// Nothing calls these ports, and fixed ones would keep workers from running in parallel.
	servingAddress = regexp.MustCompile(`^(--?(?:metrics|health|pprof)[a-z-]*-(?:address|addr)=).*:\d+$`)
)

// Command implements [Runtime].
func (p Plain) Command(spec Spec) (Command, error) { return p.command(spec, os.Getenv("PATH")) }

func (p Plain) command(spec Spec, path string) (Command, error) {
	if spec.Image != nil {
		return Command{}, errors.New("an image needs Linux with user namespaces; allow them, or give an executable with --operator")
	}
	home, temp, kubeconfig := filepath.Join(p.Dir, "home"), filepath.Join(p.Dir, "tmp"), filepath.Join(p.Dir, "kubeconfig")
	for _, dir := range []string{home, temp} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return Command{}, err
		}
	}
	account := filepath.Join(p.Dir, serviceAccountDir)
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"seatrial": {Server: p.Server, CertificateAuthority: filepath.Join(account, "ca.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"operator": {TokenFile: filepath.Join(account, "token")}},
		Contexts:       map[string]*clientcmdapi.Context{"seatrial": {Cluster: "seatrial", AuthInfo: "operator", Namespace: spec.Namespace}},
		CurrentContext: "seatrial",
	}, kubeconfig)
	if err != nil {
		return Command{}, err
	}

	cmd := supervisor.Command{Path: spec.Executable, Args: []string{spec.Executable}}
	for _, arg := range spec.Args {
		if !leaderElection.MatchString(arg) {
			cmd.Args = append(cmd.Args, p.relocate(servingAddress.ReplaceAllString(arg, "${1}127.0.0.1:0"), spec.Mounts))
		}
	}
	env := map[string]string{}
	for name, value := range spec.Env {
		env[name] = p.relocate(value, spec.Mounts)
	}
	env["KUBECONFIG"] = kubeconfig
	cmd.Env = environ(map[string]string{"PATH": path, "HOME": home, "TMPDIR": temp}, env)
	cmd.Dir = cmp.Or(spec.Dir, p.Dir)
	return Command{program: cmd}, nil
}

// relocate points a path under a mount, alone or after "=", at the private copy.
func (p Plain) relocate(text string, mounts []string) string {
	flag, path := "", text
	if name, value, found := strings.Cut(text, "="); found {
		flag, path = name+"=", value
	}
	for _, mount := range mounts {
		if strings.HasPrefix(path+"/", strings.TrimSuffix(mount, "/")+"/") {
			return flag + p.Dir + path
		}
	}
	return text
}
