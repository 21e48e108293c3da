package discover

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/render"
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
	try := func(paths []string, whole bool) {
		config := f.Config
		config.Ref, config.Install = "", f.abs(paths...)
		contents, err := project.Inspect(config)
		if err == nil {
			err = contents.Unbuilt
		}
		switch name := strings.Join(paths, ", "); {
		case err != nil && f.Install.Taken == "":
			f.Install.Broken = append(f.Install.Broken, brief(err))
		case err != nil || len(contents.CRDs) == 0:
		case whole && (!contents.Kinds["Deployment"] || !contents.Kinds["RoleBinding"] && !contents.Kinds["ClusterRoleBinding"]):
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
	f.Install.Broken = f.Install.Broken[:min(len(f.Install.Broken), 3)]
	if f.Install.Taken != "" {
		return nil
	}
	return fmt.Errorf("no manifests with a CRD were found in %s: pass --install (-f), or list them under install in %s%s",
		f.Dir, project.ConfigName, strings.Join(append([]string{""}, f.Install.Broken...), "\n    "))
}
