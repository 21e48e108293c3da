package janitor

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func start(t *testing.T) *Janitor {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a $name with 'quotes' *")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	j, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// family launches a shell with a child. wait returns once both have ended, and fails unless they were killed.
func family(t *testing.T, j *Janitor) (release, wait func()) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", "(echo; sleep 30; echo survived) & wait")
	out, err := cmd.StdoutPipe()
	if err == nil {
		release, err = j.Launch(cmd)
	}
	if err == nil {
		_, err = out.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	return release, func() {
		if rest, _ := io.ReadAll(out); cmd.Wait() == nil || len(rest) > 0 {
			t.Errorf("a process was not killed: %q", rest)
		}
	}
}

// The end of the pipe is all that the janitor sees of a SIGKILL, too.
func TestTheEndOfThePipeTakesProcessesAndFilesWithIt(t *testing.T) {
	j := start(t)
	if err := os.WriteFile(filepath.Join(j.Dir, "file"), nil, 0o400); err != nil {
		t.Fatal(err)
	}
	_, first := family(t, j)
	release, second := family(t, j)
	_, third := family(t, Inherit(j.Pipe))
	release()
	second()
	j.Close()
	first()
	third()
	if _, err := os.Stat(j.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory is still there: %v", err)
	}
	if _, err := os.Stat(filepath.Dir(j.Dir)); err != nil {
		t.Errorf("its parent is gone: %v", err)
	}
}

func TestAMissingTMPDIRIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := Start(); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
