//go:build linux && !amd64

package launcher

import "golang.org/x/sys/unix"

var chownCalls = []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT}
