package launcher

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// execute runs a program in a container that exists, and ends as that does. It returns only if it cannot start.
//
// The program is this process's child, since only a child enters a PID namespace.
func execute(c Command, control *os.File) error {
	root := fmt.Sprintf("/proc/self/fd/%d", rootFD)
	program, err := LookPath(root, c)
	if err != nil {
		return err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	runtime.LockOSThread() // this thread can soon start no other, and Go then leaves that to one that can
	if err := prepareThread(c.User); err != nil {
		return err
	}
	if err := unix.Setns(processesFD, unix.CLONE_NEWPID); err != nil {
		return err
	}
	pid, err := forkIntoContainer(program, c)
	if err != nil {
		return &os.PathError{Op: "exec", Path: program, Err: err}
	}
	_ = control.Close()
	go func() {
		<-stop
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}()
	var status syscall.WaitStatus
	for err = syscall.EINTR; err == syscall.EINTR; { //nolint:errorlint // it is a bare number
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	os.Exit(exitCode(status))
	return nil
}

// LookPath finds a command's program as a shell inside root would.
func LookPath(root string, c Command) (string, error) {
	name, dirs := c.Args[0], []string{""}
	for _, entry := range c.Env {
		if list, found := strings.CutPrefix(entry, "PATH="); found && !strings.Contains(name, "/") {
			dirs = filepath.SplitList(list)
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		outside, err := securejoin.SecureJoin(root, path)
		if info, statErr := os.Stat(outside); err == nil && statErr == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return "", fmt.Errorf("exec: %q: executable file not found in $PATH", name)
}
