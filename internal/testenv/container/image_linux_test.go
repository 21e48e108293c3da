package container

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func TestAContainersCommandCombinesWithItsImagesAsInKubernetes(t *testing.T) {
	image := &protocol.Image{Entrypoint: []string{"entry"}, Cmd: []string{"default"}}
	for _, test := range []struct{ command, args, want string }{
		{"", "", "entry default"}, {"", "arg", "entry arg"}, {"own", "", "own"}, {"own", "arg", "own arg"},
	} {
		if got := strings.Join(commandLine(strings.Fields(test.command), strings.Fields(test.args), image), " "); got != test.want {
			t.Errorf("%+v gives %q", test, got)
		}
	}
}

func TestAProgramIsLookedUpInsideItsImage(t *testing.T) {
	root := t.TempDir()
	if err := errors.Join(
		os.Mkdir(filepath.Join(root, "opt"), 0o755), os.WriteFile(filepath.Join(root, "opt", "run"), nil, 0o755), os.Symlink("/opt", filepath.Join(root, "bin")),
	); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"run": "/bin/run", "./run": "/opt/run", "/opt/run": "/opt/run", "sh": "", "/opt": ""} {
		if got, _ := lookPath(root, "/opt", "/usr/bin:/bin", name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
