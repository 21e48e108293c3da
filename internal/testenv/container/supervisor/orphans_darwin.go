package supervisor

import (
	"bytes"
	"crypto/rand"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const openFiles = "/dev/fd"

func executable() (string, error) { return os.Executable() }

// mark is put in the environment of the program's descendants. macOS gives orphans
// to launchd, so nothing else tells them from the user's other processes.
var mark = "SEATRIAL_SUPERVISOR=" + rand.Text()

func adoptOrphans(program *syscall.ProcAttr) error {
	program.Env = append(program.Env, mark)
	return nil
}

func killOrphans() error {
	killed := map[int]bool{}
	for again := true; again; {
		again = false
		all, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
		if err != nil {
			return err
		}
		for _, process := range all {
			pid := int(process.Proc.P_pid)
			if block, _ := unix.SysctlRaw("kern.procargs2", pid); !killed[pid] && bytes.Contains(block, []byte(mark)) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				killed[pid], again = true, true // it may just have forked
			}
		}
	}
	return nil
}

// runAs is never asked for where there are no user namespaces.
func runAs(User, *syscall.SysProcAttr) {}
