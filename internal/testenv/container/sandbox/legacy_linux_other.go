//go:build linux && !amd64

package sandbox

import "golang.org/x/sys/unix"

var legacyFileChanges map[int32]fileChange

var openFlags = map[int32]uint32{unix.SYS_OPENAT: 2}
