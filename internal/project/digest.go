package project

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// OperatorInput is the name of the digest of the operator's code.
const OperatorInput = "the operator"

// Digests returns a hash of each part of the project, so that a caller can say where two projects differ.
// No path goes into them, since each machine has its own checkout.
func (p *Project) Digests() map[string]string {
	var samples []any
	for _, sample := range p.Samples {
		samples = append(samples, withoutSecrets(sample.Before), sample.Object, withoutSecrets(sample.After))
		if len(sample.Examples) > 0 {
			samples = append(samples, sample.Examples)
		}
	}
	digests := map[string]string{
		OperatorInput: programDigest(p.Config.ReleaseConfig), "the manifests, args or env": releaseDigest(p.Current),
		"the samples": Digest(samples), "the version of Kubernetes": Digest(p.Emulated),
	}
	var own []any
	for _, sample := range p.Samples {
		for _, s := range sample.Scenarios {
			own = append(own, s.Case.Scenario, len(s.Case.Steps), s.Faults)
		}
	}
	if given := p.Config.Own.mapPaths(func(string) string { return "" }); !reflect.DeepEqual(given, Own{}) {
		digests["the invariants, scenarios, services or observers"] = Digest(append(own, given))
	}
	if p.Previous != nil {
		digests["the previous release"] = Digest([]string{programDigest(p.Config.previous()), releaseDigest(*p.Previous)})
	}
	return digests
}

func programDigest(r ReleaseConfig) string {
	code := r.Ref // Load has made it a commit
	switch {
	case r.OperatorImage != "":
		code = filepath.Base(r.OperatorImage)
	case code != "":
	case len(r.Command) > 0:
		code = source.CommandDigest(r.Operator, r.Command)
	default:
		code = source.Digest(r.Operator)
	}
	return Digest(slices.Concat([]string{code}, r.Command, r.BuildFlags))
}

func releaseDigest(r protocol.Release) string {
	return Digest([]any{withoutSecrets(r.Objects()), r.Deployment, r.Container, r.Args, r.Env})
}

var caBundle = regexp.MustCompile(`"caBundle":"[^"]*"`)

// withoutSecrets leaves out what a chart makes anew each time that it is rendered.
func withoutSecrets(objects []json.RawMessage) (rest []string) {
	for _, object := range objects {
		var header struct{ Kind string }
		if json.Unmarshal(object, &header) != nil || header.Kind != "Secret" {
			rest = append(rest, caBundle.ReplaceAllString(string(object), ""))
		}
	}
	return rest
}

// Digest is a short hash of plain data.
func Digest(data any) string {
	encoded, _ := json.Marshal(data) // plain data always encodes
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:8])
}
