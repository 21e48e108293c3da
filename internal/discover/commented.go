package discover

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
)

// Commented is the layout as a seatrial.yaml for its folder, with remarks at the end.
func (l *Layout) Commented(remarks []string) []byte {
	var out strings.Builder
	comment := func(text string) { // a file's name or an error must not end the comment
		fmt.Fprintln(&out, "#", strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) {
				return '?'
			}
			return r
		}, text))
	}
	key := func(name string, value any) {
		if encoded, _ := json.Marshal(value); string(encoded) != "null" && string(encoded) != `""` { // JSON is YAML
			fmt.Fprintf(&out, "%s: %s\n", name, encoded)
		}
	}
	section := func(about string, choice *Choice) {
		out.WriteString("\n")
		comment(about)
		if choice != nil && len(choice.Others) > 0 {
			comment("Other candidates:")
			for _, other := range choice.Others {
				comment("  " + other)
			}
		}
	}

	c := l.Config.WithPaths(func(path string) string {
		if relative, err := filepath.Rel(l.Dir, path); err == nil {
			return relative
		}
		return path
	})
	comment("What `seatrial run` tests. Paths are relative to this file, and `seatrial schema` describes every key.")
	key("version", c.Version)
	section("The manifests: files, folders, kustomizations and Helm charts.", l.Install)
	key("install", c.Install)
	if len(c.Helm.Files)+len(c.Helm.Set) > 0 {
		key("helm", c.Helm)
	}
	key("deployment", c.Deployment)
	key("container", c.Container)
	if c.OperatorImage != "" {
		section("An image's reference, or the path of an OCI layout or an archive.", nil)
		key("operatorImage", c.OperatorImage)
	} else {
		section("An executable, or the folder of a Go main package.", l.Operator)
		key("operator", c.Operator)
		comment("buildFlags: [-tags=netgo]")
	}
	comment("args: [--zap-devel]")
	comment(`env: {FEATURE_X: "true"}`)
	section("The resources to test, and what they need. All are applied together.", l.Sample)
	key("samples", c.Samples)
	if len(c.CRDs) > 0 {
		section("Only resources of these CRDs are tested. The other samples are their prerequisites.", nil)
		key("crds", c.CRDs)
	}
	if len(c.Focus) > 0 {
		section("Only the fields at or under these paths are tested.", nil)
		key("focus", c.Focus)
	}
	if c.KubernetesVersion != "" {
		section("The Kubernetes that the API server emulates.", nil)
		key("kubernetesVersion", c.KubernetesVersion)
	}
	section("The release to upgrade from.", nil)
	if key("previous", c.Previous); c.Previous == nil {
		comment("previous: {ref: v1.2.3}")
	}
	if len(remarks) > 0 {
		out.WriteString("\n")
	}
	for _, remark := range remarks {
		comment(remark)
	}
	return []byte(out.String())
}
