package launcher

import "golang.org/x/sys/unix"

var chownCalls = []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_CHOWN, unix.SYS_LCHOWN}
