package container

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/sandbox"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
)

// isolated runs the operator in its own root directory, inside the worker's user,
// mount, network and UTS namespaces. It protects the user's files and network from
// accidents; it is not a security boundary against a hostile program.
type isolated struct {
	*dials
	root      string
	apiServer string
	// shared are the host paths that are bind-mounted at the same path under root.
	shared []string
	// policy is set if the system can stop the operator from signalling other processes, which it still sees.
	policy *sandbox.Policy
}

const systemPath = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// What the operator sees of the host: programs and libraries, and no one's home.
var (
	sharedReadOnly = []string{
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/local/bin", "/usr/local/lib",
		"/bin", "/sbin", "/lib", "/lib64", "/nix/store", "/etc/alternatives", "/etc/ld.so.cache",
	}
	sharedKernel = []string{"/proc", "/sys", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}
)

var ownFiles = map[string]string{
	"etc/passwd":        "root:x:0:0::/root:/bin/sh\n",
	"etc/group":         "root:x:0:\n",
	"etc/nsswitch.conf": "hosts: files dns\n",
	"etc/resolv.conf":   "nameserver 127.0.0.1\nsearch " + searchDomain + " cluster.local\n",
}

// Isolate sets up the namespaces that this process was started in. The API
// server is to listen on port 443 of the address apiServer. Names are looked up in the cluster first.
func Isolate(root, apiServer string, cluster podnet.Resolver, sweeper *janitor.Janitor) (Runtime, error) {
	if err := makeRoot(root); err != nil {
		return nil, fmt.Errorf("making the operator's file system: %w", err)
	}
	failed, err := startNetwork(apiServer, cluster)
	if err != nil {
		return nil, fmt.Errorf("making the operator's network: %w", err)
	}
	i := &isolated{dials: failed, root: root, apiServer: apiServer, shared: slices.Clone(sharedReadOnly)}
	if policy := (sandbox.Policy{SignalsOnly: true}); policy.Try(sweeper) == nil {
		i.policy = &policy
	}
	return i, nil
}

func (i *isolated) Root() string { return i.root }

func (i *isolated) Command(spec Spec) (Command, error) {
	if err := i.share(spec.Files); err != nil {
		return Command{}, err
	}
	hosts := fmt.Appendf(nil, "127.0.0.1 localhost\n127.0.0.1 %s\n", spec.Hostname)
	if err := errors.Join(unix.Sethostname([]byte(spec.Hostname)), os.WriteFile(filepath.Join(i.root, "etc/hosts"), hosts, 0o644)); err != nil {
		return Command{}, fmt.Errorf("giving the operator its pod's host name: %w", err)
	}
	defaults := map[string]string{"PATH": systemPath, "HOME": "/root", "KUBERNETES_SERVICE_HOST": i.apiServer, "KUBERNETES_SERVICE_PORT": "443"}
	if spec.Image != nil {
		return i.fromImage(spec, defaults)
	}
	// Each executable has a path of its own, since an upgrade brings a second.
	inside := filepath.Join("/operator", spec.Executable)
	if spec.Dir != "" { // an interpreter finds its libraries relative to its own path
		inside, defaults["PATH"] = spec.Executable, filepath.Dir(spec.Executable)+":"+systemPath
	} else if _, err := os.Lstat(i.root + inside); err != nil {
		if err := bind(spec.Executable, i.root+inside, true); err != nil {
			return Command{}, err
		}
	}
	return Command{policy: i.policy, program: supervisor.Command{
		Root: i.root,
		Path: inside,
		Args: append([]string{inside}, spec.Args...),
		Dir:  cmp.Or(spec.Dir, "/"),
		Env:  environ(defaults, spec.Env),
	}}, nil
}

// share bind-mounts host paths read-only, at the same path under root.
func (i *isolated) share(paths []string) error {
	for _, path := range slices.Sorted(slices.Values(paths)) { // a folder before what is in it
		if within(i.shared, path) {
			continue
		}
		if err := bind(path, i.root+path, true); err != nil {
			return err
		}
		i.shared = append(i.shared, path)
	}
	return nil
}

// within reports whether path is one of the folders, or under one.
func within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// makeRoot uses a tmpfs, because a user who is not root cannot make mount points in the host's tree.
func makeRoot(root string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", root, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	var errs []error
	for _, dir := range []string{"etc", "root", "tmp"} {
		errs = append(errs, os.Mkdir(filepath.Join(root, dir), 0o755))
	}
	for name, content := range ownFiles {
		errs = append(errs, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	share := func(paths []string, readOnly bool) {
		for _, path := range paths {
			if err := bind(path, root+path, readOnly); !errors.Is(err, fs.ErrNotExist) {
				errs = append(errs, err)
			}
		}
	}
	share(sharedReadOnly, true)
	share(sharedKernel, false)
	return errors.Join(append(errs, launcher.LinkStreams(filepath.Join(root, "dev")))...)
}

func bind(source, target string, readOnly bool) error {
	err := launcher.Bind(source, target)
	if err == nil && readOnly {
		err = remountReadOnly(target)
	}
	if err != nil {
		return fmt.Errorf("mounting %s: %w", source, err)
	}
	return nil
}

// remountReadOnly repeats the mount's flags, which a user namespace may not drop.
func remountReadOnly(target string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	locked := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|locked, "")
}
