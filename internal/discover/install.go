package discover

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/validation"
)

const scaffolded = "config/default"

// installCandidates come in the order in which a project is likely to ship them.
func (f *finder) installCandidates() (candidates []string) {
	add := func(path string) {
		if !missing(f.abs(path)[0]) && !slices.Contains(candidates, path) {
			candidates = append(candidates, path)
		}
	}
	if helm := f.Config.Helm; len(helm.Files)+len(helm.Set) > 0 {
		return f.charts
	}
	if render.IsKustomization(f.abs(scaffolded)[0]) {
		add(scaffolded)
	}
	for _, path := range slices.Concat(f.kustomizations, f.charts) {
		add(path)
	}
	for _, file := range f.manifests {
		if text := f.text(file); strings.Contains(text, "CustomResourceDefinition") && strings.Contains(text, "kind: Deployment") {
			add(file)
		}
	}
	add("deploy")
	add("manifests")
	return candidates
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func (f *finder) findInstall() error {
	f.Install = &Choice{}
	var unsaid []string
	try := func(paths []string, whole bool) {
		config := f.Config
		config.Ref, config.Install = "", f.abs(paths...)
		contents, suits, err := inspect(config, whole)
		switch name := strings.Join(paths, ", "); {
		case err != nil && f.Install.Taken != "":
		case err != nil && len(paths) == 1 && f.isFragment(paths[0]):
			unsaid = append(unsaid, brief(err))
		case err != nil:
			f.Install.skip(brief(err))
		case !suits:
		case f.Install.Taken == "":
			f.Install.Taken, f.Config.Install, f.contents = name, config.Install, contents
		default:
			f.Install.Others = append(f.Install.Others, name)
		}
	}
	for _, path := range f.installCandidates() {
		if f.Install.Taken == "" || f.survey {
			try([]string{path}, true)
		}
	}
	for _, crds := range []string{"config/crd", "config/crd/bases"} {
		if parts := []string{crds, "config/rbac", "config/manager"}; f.Install.Taken == "" && !slices.ContainsFunc(f.abs(parts...), missing) {
			try(parts, true)
		}
	}
	// With CRDs alone the operator runs as cluster-admin, and the report says so.
	for _, path := range []string{"config/crd/bases", "config/crd", "deploy/crds", "crds", "deploy"} {
		if f.Install.Taken == "" && !missing(f.abs(path)[0]) {
			try([]string{path}, false)
		}
	}
	if f.Install.Taken != "" {
		return nil
	}
	for _, reason := range unsaid { // with nothing found, any of them may be the clue
		f.Install.skip(reason)
	}
	return fmt.Errorf("no manifests with a CRD were found in %s: pass --install (-f), or list them under install in %s%s",
		f.Dir, project.ConfigName, strings.Join(append([]string{""}, f.Install.Broken...), "\n    "))
}

// inspect reports whether the manifests have a CRD and, if they are to be whole, install an operator.
// If so, they must also be free of the faults that show without a cluster.
func inspect(config project.Config, whole bool) (contents project.Contents, suits bool, err error) {
	if contents, err = project.Inspect(config); err != nil || contents.Unbuilt != nil {
		return contents, false, cmp.Or(err, contents.Unbuilt)
	}
	runsOperator := contents.Kinds["Deployment"] && (contents.Kinds["RoleBinding"] || contents.Kinds["ClusterRoleBinding"])
	if len(contents.CRDs) == 0 || whole && !runsOperator {
		return contents, false, nil
	}
	if err := contents.Check(validation.Create); err != nil {
		return contents, false, err
	}
	return contents, true, nil
}

// skip keeps the first few reasons.
func (c *Choice) skip(reason string) {
	if len(c.Broken) < 3 && !slices.Contains(c.Broken, reason) {
		c.Broken = append(c.Broken, reason)
	}
}
