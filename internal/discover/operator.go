package discover

import (
	"cmp"
	"fmt"
	"go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
)

var operatorName = regexp.MustCompile(`^(\.|cmd)$|(manager|operator|controller)$`)

// A mainPackage has the evidence that it is the operator, the strongest first.
type mainPackage struct {
	dir                                     string
	shipped, manager, named, usesKubernetes bool
}

func (f *finder) findOperator() error {
	var mains []mainPackage
	seen := map[string]bool{}
	for _, file := range f.sources {
		dir := filepath.Dir(file)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		pkg, err := build.ImportDir(f.abs(dir)[0], 0)
		if err != nil || !pkg.IsCommand() {
			continue
		}
		mains = append(mains, mainPackage{
			dir: dir, shipped: !testOrToolPath.MatchString(dir), named: operatorName.MatchString(dir),
			manager:        slices.ContainsFunc(pkg.GoFiles, func(name string) bool { return strings.Contains(f.text(filepath.Join(dir, name)), "NewManager(") }),
			usesKubernetes: slices.ContainsFunc(pkg.Imports, func(path string) bool { return strings.Contains(path, "k8s.io/") }),
		})
	}
	if len(mains) == 0 {
		return fmt.Errorf("no Go main package was found in %s: pass --operator, or set operator or command in %s", f.Dir, project.ConfigName)
	}
	slices.SortStableFunc(mains, func(a, b mainPackage) int {
		return cmp.Or(prefer(a.shipped, b.shipped), prefer(a.manager, b.manager), prefer(a.named, b.named), prefer(a.usesKubernetes, b.usesKubernetes))
	})
	f.Operator, f.Config.Operator = &Choice{Taken: mains[0].dir}, f.abs(mains[0].dir)[0]
	for _, other := range mains[1:] {
		f.Operator.Others = append(f.Operator.Others, other.dir)
	}
	return nil
}
