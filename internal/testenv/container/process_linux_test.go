package container

import (
	"context"
	"io"
	"os/exec"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func TestThreadsFollowAProcessAndItsChildren(t *testing.T) {
	// The subshell spins for as long as its parent lives.
	shell := exec.CommandContext(t.Context(), "sh", "-c", `read go; (while kill -0 $$; do :; done) & read stop`)
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		t.Fatal("sh does not start")
	}
	var watched threads
	defer watched.close()
	becomes := func(want bool) {
		t.Helper()
		if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return watched.running(shell.Process.Pid) == want, nil
		}) != nil {
			t.Fatalf("running never becomes %t", want)
		}
	}
	becomes(false)
	_, _ = io.WriteString(input, "\n")
	becomes(true)
	_, _ = input.Close(), shell.Wait()
	becomes(false)
}
