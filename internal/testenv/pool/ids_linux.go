package pool

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"syscall"

	subids "github.com/moby/sys/user"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// liveNamespaces make the worker the first process of a PID namespace, so that the kernel ends every container with it.
// With allIDs it has [launcher.IDs] users once [mapIDs] has been called.
func liveNamespaces(allIDs bool) *syscall.SysProcAttr {
	attributes := namespaces()
	if attributes.Cloneflags |= syscall.CLONE_NEWPID; allIDs {
		attributes.UidMappings, attributes.GidMappings, attributes.AmbientCaps = nil, nil, launcher.AllCapabilities()
	}
	return attributes
}

// mapIDs gives a worker the user's own id as root, and then root's own ids or the user's subordinate ones.
func mapIDs(pid int) error {
	for _, sort := range []struct {
		name string
		own  int
	}{{"uid", os.Geteuid()}, {"gid", os.Getegid()}} {
		var err error
		if os.Geteuid() == 0 {
			err = os.WriteFile(fmt.Sprintf("/proc/%d/%s_map", pid, sort.name), fmt.Appendf(nil, "0 0 1\n1 1 %d", launcher.IDs-1), 0) // two ranges, as any other user has
		} else {
			err = mapSubordinate(pid, sort.name, sort.own)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func mapSubordinate(pid int, sort string, own int) error {
	names := []string{strconv.Itoa(os.Geteuid())}
	if current, err := user.Current(); err == nil {
		names = append(names, current.Username)
	}
	ranges, _ := subids.ParseSubIDFileFilter("/etc/sub"+sort, func(r subids.SubID) bool { return slices.Contains(names, r.Name) && r.Count >= launcher.IDs-1 })
	if len(ranges) == 0 {
		return os.ErrNotExist
	}
	return exec.Command("new"+sort+"map", strconv.Itoa(pid), "0", strconv.Itoa(own), "1", "1", fmt.Sprint(ranges[0].SubID), strconv.Itoa(launcher.IDs-1)).Run()
}

// hasAllIDs tries it on a process that only waits.
var hasAllIDs = sync.OnceValue(func() bool {
	trial := exec.Command("/bin/sh", "-c", "read line")
	trial.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
	input, err := trial.StdinPipe()
	if err != nil || trial.Start() != nil {
		return false
	}
	defer func() { _, _ = input.Close(), trial.Wait() }()
	return mapIDs(trial.Process.Pid) == nil
})

// hostPID is the id by which the user knows a process of a live worker's.
func hostPID(worker, inside int) int {
	namespaceOf := func(pid int) string {
		name, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid))
		return name
	}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if status, err := process.NewStatus(); err == nil && len(status.NSpids) > 1 && status.NSpids[len(status.NSpids)-1] == uint64(inside) && namespaceOf(process.PID) == namespaceOf(worker) {
			return process.PID
		}
	}
	return 0
}
