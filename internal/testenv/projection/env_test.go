package projection

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func TestAContainersCommandCombinesWithItsImagesAsInKubernetes(t *testing.T) {
	image := &protocol.Image{Entrypoint: []string{"entry", "$(A)"}, Cmd: []string{"default"}}
	for _, test := range []struct{ command, args, want string }{
		{"", "", "entry $(A) default"}, {"", "$(A)", "entry $(A) a"}, {"own", "", "own"}, {"own $(B)", "arg", "own $(B) arg"},
	} {
		c := &corev1.Container{Command: strings.Fields(test.command), Args: strings.Fields(test.args)}
		if got := strings.Join(CommandLine(c, map[string]string{"A": "a"}, image), " "); got != test.want {
			t.Errorf("%+v gives %q", test, got)
		}
	}
}
