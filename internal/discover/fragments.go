package discover

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// isFragment reports whether dir has a kustomization that is not meant to install the operator
// by itself: a Component, a part of another, or one that leads to no Deployment.
func (f *finder) isFragment(dir string) bool {
	path := f.abs(dir)[0]
	if dir == scaffolded || !render.IsKustomization(path) {
		return false
	}
	if _, component := render.Includes(path); component || !leadsToDeployment(path, map[string]bool{}) {
		return true
	}
	return slices.ContainsFunc(f.abs(f.kustomizations...), func(other string) bool {
		parts, _ := render.Includes(other)
		return slices.Contains(parts, path) && !testOrToolPath.MatchString(other[len(f.Dir):])
	})
}

var deploymentLine = regexp.MustCompile(`(?m)^kind: *["']?Deployment\b`)

func leadsToDeployment(path string, seen map[string]bool) bool {
	if seen[path] {
		return false
	}
	seen[path] = true
	if !render.IsKustomization(path) {
		text, _ := yamlfile.Read(path) // what is missing leads nowhere
		return deploymentLine.Match(text)
	}
	parts, _ := render.Includes(path)
	return slices.ContainsFunc(parts, func(part string) bool { return leadsToDeployment(part, seen) })
}
