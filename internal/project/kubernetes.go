package project

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// maxEmulatedReleases is how many releases back the API server can emulate.
const maxEmulatedReleases = 3

// emulated returns the minor release of wanted, or nothing if that is the one linked in.
func emulated(wanted string) (string, error) {
	if wanted == "" {
		return "", nil
	}
	linked := version.MustParse(protocol.KubernetesVersion)
	newest, oldest := version.MajorMinor(linked.Major(), linked.Minor()), version.MajorMinor(linked.Major(), linked.Minor()-maxEmulatedReleases)
	if parsed, err := version.ParseMajorMinor(wanted); err == nil && parsed.EqualTo(newest) {
		return "", nil
	} else if err == nil && parsed.AtLeast(oldest) && parsed.LessThan(newest) {
		return parsed.String(), nil
	}
	return "", fmt.Errorf("the API server cannot emulate Kubernetes %q: choose one from %s to %s for --kubernetes-version, or for kubernetesVersion in %s",
		wanted, oldest, newest, ConfigName)
}
