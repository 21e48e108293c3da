// Package janitor sees to it that no process and no temporary file outlives
// seatrial, however it ends.
//
// Nothing runs in a process that got SIGKILL, so the work is done by a shell
// that waits for the end of a pipe. Only seatrial, its workers and the operators'
// supervisors hold the other end, and the kernel closes it for them.
package janitor

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

const script = `
groups=' '
while read -r verb group; do
	case $verb in
	watch) groups="$groups$group " ;;
	forget) groups="${groups%% $group *} ${groups#* $group }" ;;
	esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; chmod -R u+rwX "$1"; rm -rf "$1"; }
`

// A Janitor owns a temporary directory and some process groups.
type Janitor struct {
	// Dir is removed at the end.
	Dir string
	// Pipe is what a worker inherits, and hands to [Inherit].
	Pipe *os.File
	// IsContained is set in a worker with a PID namespace. Its processes end with it, and their ids mean others to the shell.
	IsContained bool
	shell       *exec.Cmd
}

// Start makes the directory and starts the shell.
func Start() (*Janitor, error) {
	dir, err := os.MkdirTemp("", "seatrial-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary directory (set TMPDIR to a writable one): %w", err)
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	shell := exec.Command("/bin/sh", "-c", script, "seatrial-janitor", dir)
	shell.Stdin = read
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	if err := shell.Start(); err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("starting the clean-up process: %w", err)
	}
	return &Janitor{Dir: dir, Pipe: write, shell: shell}, nil
}

// Inherit gives a worker the use of its parent's janitor.
func Inherit(pipe *os.File) *Janitor { return &Janitor{Pipe: pipe} }

// Launch starts cmd as a process group. The returned function kills what is
// left of the group, and must be called exactly once.
func (j *Janitor) Launch(cmd *exec.Cmd) (release func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return j.Watch(cmd.Process.Pid), nil
}

// Watch is [Janitor.Launch] for a process group that already runs.
func (j *Janitor) Watch(group int) (release func()) {
	tell := func(verb string) {
		if !j.IsContained {
			fmt.Fprintln(j.Pipe, verb, group)
		}
	}
	tell("watch")
	return func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		tell("forget")
	}
}

// Close cleans up, once every worker has ended.
func (j *Janitor) Close() {
	_ = j.Pipe.Close()
	_ = j.shell.Wait()
}
