package supervisor

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const openFiles = "/proc/self/fd"

// executable stays valid if the file is rebuilt. It also names the process "exe", which "killall seatrial" spares.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans(program *syscall.ProcAttr) error {
	program.Sys.Pdeathsig = syscall.SIGKILL
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// killOrphans kills one generation after another, as each becomes the supervisor's
// children. A child's id cannot go to another process before it is reaped here.
func killOrphans() error {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return nil
		} else if pid != 0 {
			continue
		}
		all, err := procfs.AllProcs()
		if err != nil {
			return err
		}
		killed := false
		for _, process := range all {
			if parent(process.PID) == os.Getpid() && syscall.Kill(process.PID, syscall.SIGKILL) == nil {
				killed = true
			}
		}
		if !killed { // what is left belongs to another user, as after sudo
			return nil
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil)
	}
}

// parent returns 0 for a process that does not exist.
func parent(pid int) int {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, _ := process.Stat()
	return stat.PPID
}

// Owns reports whether a process or a thread is the program, or descends from it.
func (p *Process) Owns(pid int) bool {
	for pid > 1 {
		if pid = parent(pid); pid == p.supervisor.Process.Pid {
			return true
		}
	}
	return false
}

// Members returns the program, and the processes that descend from it.
func (p *Process) Members() procfs.Procs {
	all, _ := procfs.AllProcs() // without /proc, the supervisor would not have started
	return slices.DeleteFunc(all, func(process procfs.Proc) bool { return !p.Owns(process.PID) })
}
