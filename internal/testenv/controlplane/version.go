package controlplane

import (
	"os"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/component-base/compatibility"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Version is the Kubernetes that is linked in.
const Version = protocol.KubernetesVersion

// linkedVersion makes /version report the real version. Kubernetes' own build sets
// it with linker flags, which `go install` does not pass, and operators that gate
// features on it would see v0.0.0-master.
type linkedVersion struct{ compatibility.EffectiveVersion }

func (v linkedVersion) Info() *version.Info {
	info := *v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = Version, ""
	if older := os.Getenv(protocol.EmulationEnv); older != "" { // few operators read the fields about emulation
		info.GitVersion, info.Minor = "v"+older+".0", info.EmulationMinor
	}
	return &info
}

func versionFlags() []string {
	if older := os.Getenv(protocol.EmulationEnv); older != "" {
		return []string{"--emulated-version=" + older}
	}
	// An emulated older release rejects these gates. The Unused condition of PVCs is a sixth of all writes in a scenario with StatefulSets.
	return []string{"--feature-gates=WatchListCompression=false", "--feature-gates=PersistentVolumeClaimUnusedSinceTime=false"}
}
