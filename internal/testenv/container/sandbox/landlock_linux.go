package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An abi is a version of Landlock. Ubuntu 22.04 has 1, and 24.04 has 4.
type abi int

// The versions that brought something of use here.
const (
	abiRefer    abi = 2
	abiTruncate abi = 3
	abiSignals  abi = 6
)

func landlockABI() (abi, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, fmt.Errorf("there is no Landlock, which needs Linux 5.13 and, in a container, a seccomp profile that allows it (%w)", errno)
	}
	return abi(version), nil
}

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileAccess is all that a rule may grant on something that is no folder.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}

func (v abi) allAccess() uint64 {
	access := uint64(unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1)
	if v >= abiRefer {
		access |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if v >= abiTruncate {
		access |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return access
}

// ruleset returns nil if Landlock has nothing to enforce. It is not built with go-landlock,
// which restricts the whole calling process, and through libpsx brings cgo into a default build.
func (p Policy) ruleset(version abi) (*os.File, error) {
	var handled unix.LandlockRulesetAttr
	if version >= abiSignals {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if !p.SignalsOnly {
		handled.Access_fs = version.allAccess()
	}
	if handled == (unix.LandlockRulesetAttr{}) {
		return nil, nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil, fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	ruleset := os.NewFile(fd, "ruleset")
	if p.SignalsOnly {
		return ruleset, nil
	}
	all := handled.Access_fs
	if err := errors.Join(grant(fd, all, p.Dir), grant(fd, all, devices...), grant(fd, readAccess, p.Readable...)); err != nil {
		_ = ruleset.Close()
		return nil, err
	}
	return ruleset, nil
}

func grant(ruleset uintptr, access uint64, paths ...string) error {
	for _, path := range paths {
		// Skip a path that the user cannot open either.
		if err := grantOne(ruleset, access, path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EACCES) {
			return fmt.Errorf("making a Landlock rule for %s: %w", path, err)
		}
	}
	return nil
}

func grantOne(ruleset uintptr, access uint64, path string) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		access &= fileAccess
	}
	beneath := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file.Fd())}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
