package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
)

// Examples returns the files of a project that may have a resource of one of its samples' kinds.
// It leaves out tests, whose resources are often wrong on purpose.
func Examples(dir string, samples []project.Sample) (paths []string) {
	const most = 40
	l := Layout{Dir: dir}
	for _, path := range walk(dir).manifests {
		if testOrToolPath.MatchString(path) || len(paths) == most {
			break
		}
		text := l.text(path)
		hasKind := slices.ContainsFunc(kindLine.FindAllStringSubmatch(text, -1), func(match []string) bool {
			return slices.ContainsFunc(samples, func(s project.Sample) bool { return s.Ref.Kind == match[1] })
		})
		if hasKind && !strings.Contains(text, "CustomResourceDefinition") {
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}
