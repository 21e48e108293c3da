package launcher

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAProgramIsLookedUpInsideItsImage(t *testing.T) {
	root := t.TempDir()
	if err := errors.Join(
		os.Mkdir(filepath.Join(root, "opt"), 0o755), os.WriteFile(filepath.Join(root, "opt", "run"), nil, 0o755), os.Symlink("/opt", filepath.Join(root, "bin")),
	); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"run": "/bin/run", "./run": "/opt/run", "/opt/run": "/opt/run", "sh": "", "/opt": ""} {
		if got, _ := LookPath(root, Command{Args: []string{name}, Dir: "/opt", Env: []string{"PATH=/usr/bin:/bin"}}); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
