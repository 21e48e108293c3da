package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A fileChange is a call that changes a file unchecked by Landlock. It says which of its arguments name the file.
type fileChange struct {
	// fd is a descriptor of the file, or of the folder where path begins. flags may have AT_SYMLINK_NOFOLLOW.
	fd, path, flags int
	// ofLink is set if the call never follows a symbolic link.
	ofLink bool
}

// none stands for an argument that a call does not have.
const none = -1

var (
	byPath       = fileChange{fd: none, path: 0, flags: none}
	byLink       = fileChange{fd: none, path: 0, flags: none, ofLink: true}
	byDescriptor = fileChange{fd: 0, path: none, flags: none}
)

func at(flags int) fileChange { return fileChange{fd: 0, path: 1, flags: flags} }

var fileChanges = func() map[int32]fileChange {
	all := map[int32]fileChange{
		unix.SYS_FCHMOD: byDescriptor, unix.SYS_FCHMODAT: at(none), unix.SYS_FCHMODAT2: at(3),
		unix.SYS_FCHOWN: byDescriptor, unix.SYS_FCHOWNAT: at(4),
		unix.SYS_UTIMENSAT: at(3),
		unix.SYS_TRUNCATE:  byPath,
		unix.SYS_SETXATTR:  byPath, unix.SYS_LSETXATTR: byLink, unix.SYS_FSETXATTR: byDescriptor, unix.SYS_SETXATTRAT: at(2),
		unix.SYS_REMOVEXATTR: byPath, unix.SYS_LREMOVEXATTR: byLink, unix.SYS_FREMOVEXATTR: byDescriptor, unix.SYS_REMOVEXATTRAT: at(2),
		unix.SYS_FILE_SETATTR: at(4),
	}
	maps.Copy(all, legacyFileChanges)
	return all
}()

// setXattrFlags is FS_IOC_FSSETXATTR. Like FS_IOC_SETFLAGS it is how chattr works.
const setXattrFlags = 0x401c5820

func fileRules(version abi) []rule {
	rules := []rule{
		fail(unix.EPERM).on(unix.SYS_IOCTL, is(1, unix.FS_IOC_SETFLAGS)),
		fail(unix.EPERM).on(unix.SYS_IOCTL, is(1, setXattrFlags)),
	}
	for _, call := range slices.Sorted(maps.Keys(fileChanges)) {
		rules = append(rules, ask.on(call))
	}
	if version < abiTruncate { // a file that is opened for reading can be emptied too
		rules = append(rules, fail(unix.ENOSYS).on(unix.SYS_OPENAT2)) // a filter cannot see its flags
		for call, flags := range openFlags {
			rules = append(rules, fail(unix.EACCES).on(call, has(flags, unix.O_TRUNC), lacks(flags, unix.O_ACCMODE)))
		}
	}
	return rules
}

func (g guard) changeFile(c *call, change fileChange) (err error) {
	fd, path := unix.AT_FDCWD, ""
	if change.fd != none {
		fd = c.intArg(change.fd)
	}
	if change.path != none && c.args[change.path] != 0 {
		if path, err = c.readPath(c.args[change.path]); err != nil {
			return err
		}
	}
	follow := !change.ofLink && (change.flags == none || c.args[change.flags]&unix.AT_SYMLINK_NOFOLLOW == 0)
	file, err := c.resolve(fd, path, follow)
	if err != nil {
		return err
	}
	// A pipe, a socket or a piece of memory is no file of the user's.
	if nameless := !filepath.IsAbs(file) || strings.HasPrefix(file, "/memfd:"); g.ownsFile(file) || path == "" && nameless {
		return nil
	}
	return unix.EACCES
}

func (g guard) ownsFile(path string) bool { return strings.HasPrefix(path+"/", g.Dir+"/") }

// resolve has the kernel find the file that the thread means, and returns its real path. An empty path means fd itself.
func (c *call) resolve(fd int, path string, follow bool) (string, error) {
	start := c.proc("cwd")
	if fd != unix.AT_FDCWD {
		start = c.descriptor(fd)
	}
	if path == "" {
		return os.Readlink(start)
	}
	for theirs, ours := range map[string]string{"/proc/self/": "", "/proc/thread-self/": "", "/dev/fd/": "fd/"} {
		if rest, found := strings.CutPrefix(path, theirs); found {
			path = c.proc(ours + rest)
		}
	}
	if !filepath.IsAbs(path) {
		path = start + "/" + path // filepath.Join would resolve ".." lexically, ignoring symlinks
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
}
