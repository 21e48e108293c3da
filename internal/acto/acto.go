// Package acto converts a config.json of Acto (github.com/xlab-uiuc/acto) to a seatrial config.
package acto

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

type config struct {
	Deploy struct {
		Steps []struct {
			Apply       *step `json:"apply"`
			HelmInstall *step `json:"helm_install"`
		} `json:"steps"`
		// Older configs have one file, and another to apply before it.
		File string `json:"file"`
		Init string `json:"init"`
	} `json:"deploy"`
	Seed     string     `json:"seed_custom_resource"`
	CRD      string     `json:"crd_name"`
	Focus    [][]string `json:"focus_fields"`
	Ignored  []string   `json:"diff_ignore_fields"`
	Analysis struct {
		Entrypoint string `json:"entrypoint"`
	} `json:"analysis"`
}

type step struct {
	File      string `json:"file"`
	Chart     string `json:"chart"`
	Repo      string `json:"repo"`
	Release   string `json:"release_name"`
	Namespace string `json:"namespace"`
	// Operator marks the step that has the operator's Deployment. Acto reads the names below only there.
	Operator   bool   `json:"operator"`
	Deployment string `json:"operator_deployment_name"`
	Container  string `json:"operator_container_name"`
}

var (
	carried = []string{"deploy", "seed_custom_resource", "crd_name", "focus_fields", "diff_ignore_fields", "analysis"}
	reasons = map[string]string{
		"wait_time":          "the wait is learned, and --quiet sets one",
		"num_nodes":          "the cluster has three simulated nodes",
		"kubernetes_version": "set kubernetesVersion, which goes back three releases",
		"crd_version":        "the sample's version is tested",
		"example_dir":        "values come from the schema",
		"constraints":        "only the schema's own rules are followed",
		"custom_oracle":      "seatrial runs no Python hooks",
		"custom_module":      "seatrial runs no Python hooks",
	}
)

// An Import is what was made of an Acto config.
type Import struct {
	// Config has absolute paths.
	Config project.Config
	// Left has a line for each thing that was not carried over, with the reason.
	Left []string
	file string
}

// Read imports a file, for the operator whose source is in dir.
func Read(file, dir string) (*Import, error) {
	var keys map[string]json.RawMessage
	var from config
	text, err := yamlfile.Read(file)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(project.DecodeStrictly(text, &keys), json.Unmarshal(text, &from)); err != nil {
		return nil, fmt.Errorf("%s: %w; give the operator's config.json from Acto", file, err)
	}
	if keys["deploy"] == nil || from.Seed == "" {
		return nil, fmt.Errorf("%s: it lacks deploy or seed_custom_resource; give the operator's config.json from Acto", file)
	}
	i := &Import{}
	if i.file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	i.deploy(from)
	i.Config.Samples = i.find("seed_custom_resource", from.Seed)
	if from.CRD != "" {
		i.Config.CRDs = []string{from.CRD}
	}
	for _, path := range from.Focus {
		i.Config.Focus = append(i.Config.Focus, fieldName(path))
	}
	if entry := from.Analysis.Entrypoint; entry != "" {
		if main, err := filepath.Abs(filepath.Join(dir, entry)); err == nil && exists(main) {
			i.Config.Operator = main
		} else {
			i.leave("analysis.entrypoint "+entry, "it is not in "+dir)
		}
	}
	for _, pattern := range from.Ignored {
		i.leave("diff_ignore_fields "+pattern, "what differs between two creates is masked without being named; list a finding that remains under accept")
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(carried, key) && string(keys[key]) != "null" {
			i.leave(key, cmp.Or(reasons[key], "seatrial has nothing like it"))
		}
	}
	return i, nil
}

func (i *Import) deploy(from config) {
	install := func(what, path string) (found []string) {
		if path != "" {
			found = i.find(what, path)
		}
		i.Config.Install = append(i.Config.Install, found...)
		return found
	}
	install("deploy.init", from.Deploy.Init)
	i.operatorIn("deploy.file", install("deploy.file", from.Deploy.File), step{})
	marked := false
	for n, entry := range from.Deploy.Steps {
		what, s := fmt.Sprintf("deploy.steps[%d]", n), cmp.Or(entry.Apply, entry.HelmInstall)
		if s == nil {
			i.leave(what, "seatrial waits by itself until the operator runs")
			continue
		}
		var found []string
		if s.Repo != "" {
			i.leave(what+" "+s.Chart, "the chart is remote; get it with helm pull, and list it under install")
		} else {
			found = install(what, cmp.Or(s.File, s.Chart))
		}
		if s.Operator && !marked { // Acto takes the first
			marked = true
			i.operatorIn(what, found, *s)
		}
		if s.Release != "" && len(found) > 0 {
			i.leave(what+".release_name "+s.Release, "the release is named after its chart")
		}
		if s.Namespace != "" && len(found) > 0 {
			i.leave(what+".namespace "+s.Namespace, "objects that name no namespace go to default")
		}
	}
}

// operatorIn names the operator's Deployment, so that none of another step is taken for it.
func (i *Import) operatorIn(what string, paths []string, s step) {
	i.Config.Container = s.Container
	if len(paths) == 0 {
		return
	}
	release := project.ReleaseConfig{Install: paths, Deployment: s.Deployment, Container: s.Container}
	name, err := project.FindDeployment(release)
	if err != nil && s.Deployment != "" { // a chart may name it after the release, which has another name here
		release.Deployment = ""
		name, err = project.FindDeployment(release)
	}
	if i.Config.Deployment = name; err != nil {
		i.leave(what+".operator", err.Error())
	} else if name == "" {
		i.leave(what+".operator", "it has no Deployment, and seatrial runs an operator only in place of one")
	}
}

// find looks for a path of Acto's, which starts at the top of its checkout. The files may also have been copied with the config.
func (i *Import) find(what, path string) []string {
	if filepath.IsAbs(path) && exists(path) {
		return []string{path}
	}
	for dir := filepath.Dir(i.file); ; dir = filepath.Dir(dir) {
		if found := filepath.Join(dir, path); exists(found) {
			return []string{found}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if strings.Contains(path, "://") {
		i.leave(what+" "+path, "seatrial downloads nothing; save it, and name the file")
		return nil
	}
	if beside := filepath.Join(filepath.Dir(i.file), filepath.Base(path)); exists(beside) {
		return []string{beside}
	}
	i.leave(what+" "+path, "there is no such file beside or above the config")
	return nil
}

func (i *Import) leave(what, why string) { i.Left = append(i.Left, what+": "+why) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var listItem = regexp.MustCompile(`^(ITEM|INDEX|\d+)$`)

func fieldName(path []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(path), listItem.MatchString), ".")
}
