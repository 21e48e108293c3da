package container

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// fromImage runs a container in a new overlay of its image, so each process starts from the image's own files, as under a kubelet.
func (i *isolated) fromImage(spec Spec, defaults map[string]string) (Command, error) {
	root, err := mountOverlay(filepath.Join(i.root, ".container"), spec.Image.Root)
	if err != nil {
		return Command{}, fmt.Errorf("an image needs overlayfs in a user namespace, as from Linux 5.11 on; without it, give --operator: %w", err)
	}
	if err := i.furnish(root, spec.Mounts); err != nil {
		return Command{}, err
	}
	for _, entry := range spec.Image.Env {
		name, value, _ := strings.Cut(entry, "=")
		defaults[name] = value
	}
	dir := filepath.Join("/", spec.Dir)
	inside, err := securejoin.SecureJoin(root, dir)
	if err == nil {
		err = os.MkdirAll(inside, 0o755)
	}
	if err != nil {
		return Command{}, err
	}
	command := launcher.Command{Args: append([]string{spec.Executable}, spec.Args...), Dir: dir, Env: environ(defaults, spec.Env)}
	path, err := launcher.LookPath(root, command)
	if err != nil {
		return Command{}, fmt.Errorf("the operator's image has no program %q; check the container's command, and that the image is the one for these manifests", spec.Executable)
	}
	return Command{policy: i.policy, program: supervisor.Command{Root: root, Path: path, Args: command.Args, Dir: dir, Env: command.Env}}, nil
}

// mountOverlay replaces whatever is mounted at dir. All that is written goes to memory.
func mountOverlay(dir, image string) (root string, _ error) {
	_ = unix.Unmount(dir, unix.MNT_DETACH) // at first there is nothing
	if err := errors.Join(os.MkdirAll(dir, 0o755), unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755")); err != nil {
		return "", err
	}
	return launcher.MountOverlay(dir, image)
}

// furnish mounts what a kubelet would. An image's links, such as /var/run, lead to places inside it.
func (i *isolated) furnish(root string, volumes []string) error {
	paths := slices.Concat(sharedKernel, []string{"/etc/hosts", "/etc/resolv.conf"}, volumes)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) { // a folder before what is in it
		target, err := securejoin.SecureJoin(root, path)
		if err == nil {
			err = bind(filepath.Join(i.root, filepath.Clean("/"+path)), target, false)
		}
		if err != nil {
			return err
		}
	}
	dev, err := securejoin.SecureJoin(root, "dev")
	if err != nil {
		return err
	}
	return launcher.LinkStreams(dev)
}
