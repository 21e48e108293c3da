package sandbox

import "golang.org/x/sys/unix"

// legacyFileChanges are the older forms of fileChanges, which newer architectures lack.
var legacyFileChanges = map[int32]fileChange{
	unix.SYS_CHMOD: byPath, unix.SYS_CHOWN: byPath, unix.SYS_LCHOWN: byLink,
	unix.SYS_UTIME: byPath, unix.SYS_UTIMES: byPath, unix.SYS_FUTIMESAT: at(none),
}

// openFlags says which argument has the flags, for each call that opens a file.
var openFlags = map[int32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1}
