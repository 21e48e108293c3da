package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// MountOverlay returns a writable view of an image. It keeps the changes in dir, which must be empty.
func MountOverlay(dir, image string) (root string, _ error) {
	root, upper, work := filepath.Join(dir, "root"), filepath.Join(dir, "upper"), filepath.Join(dir, "work")
	if err := errors.Join(os.Mkdir(root, 0o755), os.Mkdir(upper, 0o755), os.Mkdir(work, 0o755)); err != nil {
		return "", err
	}
	escape := strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace
	return root, unix.Mount("overlay", root, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", escape(image), escape(upper), escape(work)))
}

// enter makes the file system this process's own.
func (f FileSystem) enter(workingDir string) error {
	unix.Umask(0)
	dir, err := MountOverlay(f.Dir, f.Image)
	if err != nil {
		return SystemError{fmt.Errorf("mounting an overlay: %w", err)}
	}
	root := &tree{dir: dir}
	if err := root.mountKernel(); err != nil {
		return SystemError{err}
	}
	mounts := slices.Clone(f.Mounts)
	for _, path := range f.Volumes {
		if inside, err := root.makeDir(path); err == nil && f.ReadOnly {
			mounts = slices.Insert(mounts, 0, Mount{Source: inside, Target: path})
		}
	}
	depth := func(m Mount) int { return strings.Count(filepath.Clean("/"+m.Target), "/") }
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(depth(a), depth(b)) })
	for _, mount := range mounts {
		if err := root.bind(mount); err != nil {
			return err
		}
	}
	if _, err := root.makeDir(workingDir); err != nil {
		return err
	}
	if f.ReadOnly {
		root.readOnly = append(root.readOnly, dir)
	}
	for _, path := range root.readOnly {
		if err := makeReadOnly(path, 0); err != nil {
			return SystemError{err}
		}
	}
	if err := errors.Join(os.Chdir(dir), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH)); err != nil {
		return SystemError{fmt.Errorf("changing the root: %w", err)}
	}
	return nil
}

// A tree is a container's root while it is put together. An image's links, such as /var/run, lead to places inside it.
type tree struct {
	dir string
	// readOnly are the mounts that become so at the end, when no mount point has to be made in them any more.
	readOnly []string
}

func (t *tree) makeDir(path string) (inside string, err error) {
	if inside, err = securejoin.SecureJoin(t.dir, path); err != nil {
		return "", err
	}
	return inside, os.MkdirAll(inside, 0o755)
}

func (t *tree) mountNew(fileSystem, path, options string) (inside string, err error) {
	if inside, err = t.makeDir(path); err == nil {
		err = unix.Mount(fileSystem, inside, fileSystem, unix.MS_NOSUID, options)
	}
	if err != nil {
		return "", fmt.Errorf("mounting %s: %w", path, err)
	}
	return inside, nil
}

func (t *tree) bind(m Mount) error {
	target, err := securejoin.SecureJoin(t.dir, m.Target)
	if err == nil {
		err = Bind(m.Source, target)
	}
	if err != nil {
		return fmt.Errorf("mounting %s: %w", m.Target, err)
	}
	if m.ReadOnly {
		t.readOnly = append(t.readOnly, target)
	}
	return nil
}

// Bind mounts a file or a folder in a second place, which it makes if need be.
func Bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
		var file *os.File
		if file, err = os.OpenFile(target, os.O_CREATE, 0o755); err == nil { // one that exists may be a volume's
			err = file.Close()
		}
	}
	if err != nil {
		return err
	}
	return unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func (t *tree) mountKernel() error {
	proc, procErr := t.mountNew("proc", "/proc", "")
	dev, devErr := t.mountNew("tmpfs", "/dev", "mode=755")
	_, ptsErr := t.mountNew("devpts", "/dev/pts", "newinstance,ptmxmode=666")
	sys, sysErr := t.makeDir("/sys")
	if err := errors.Join(procErr, devErr, ptsErr, sysErr); err != nil {
		return err
	}
	errs := []error{LinkStreams(dev), os.Symlink("pts/ptmx", filepath.Join(dev, "ptmx")), Bind("/sys", sys), makeReadOnly(sys, unix.AT_RECURSIVE)}
	for _, device := range []string{"null", "zero", "full", "random", "urandom"} {
		errs = append(errs, Bind("/dev/"+device, filepath.Join(dev, device)))
	}
	// If the user is root, then so is the container, and these would change the machine.
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"} {
		path := filepath.Join(proc, name)
		if err := unix.Mount(path, path, "", unix.MS_BIND, ""); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err, makeReadOnly(path, 0))
		}
	}
	return errors.Join(errs...)
}

// LinkStreams makes /dev/stdout and its like in the folder dev.
func LinkStreams(dev string) error {
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		if err := os.Symlink("/proc/self/fd"+target, filepath.Join(dev, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func makeReadOnly(mount string, flags uint) error {
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, mount, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}
