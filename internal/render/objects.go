package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/seatrial/seatrial/internal/yamlfile"
)

// An Object is one document of a chart's output.
type Object struct {
	// File is the name of its template or CRD file in the chart.
	File string
	yamlfile.Document
	Role
}

// A Role is what Helm does with an object.
type Role struct {
	Stage Stage
	// DeleteBefore and DeleteAfter are a hook's policies before-hook-creation and hook-succeeded.
	DeleteBefore, DeleteAfter bool
}

// A Stage is when Helm creates an object.
type Stage int

// The stages, in their order.
const (
	// CRDs are the files in the folder crds, which belong to no release.
	CRDs Stage = iota
	PreHook
	Resources
	PostHook
)

func crdsOf(c *chart.Chart) (objects []Object, err error) {
	for _, crd := range c.CRDObjects() {
		documents, err := yamlfile.SplitLeniently(yamlfile.Section{Line: 1, Text: string(crd.File.Data)})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", crd.Filename, err)
		}
		for _, document := range documents {
			objects = append(objects, Object{File: crd.Filename, Document: document, Role: Role{Stage: CRDs}})
		}
	}
	return objects, nil
}

func objectsOf(rendered map[string]string) (objects []Object, err error) {
	for _, file := range slices.Sorted(maps.Keys(rendered)) {
		if strings.HasSuffix(file, "NOTES.txt") {
			continue
		}
		documents, err := yamlfile.SplitLeniently(sectionsOf(rendered[file])...)
		if err != nil {
			return nil, fmt.Errorf("the output of %s: %w", file, err)
		}
		for _, document := range documents {
			objects = append(objects, Object{File: file, Document: document})
		}
	}
	return objects, nil
}

// sectionsOf cuts where Helm does, which is also within "---kind: Pod", as a template that trims its spaces leaves it.
func sectionsOf(text string) (sections []yamlfile.Section) {
	pieces := releaseutil.SplitManifests(text)
	names := slices.Collect(maps.Keys(pieces))
	sort.Sort(releaseutil.BySplitManifestsOrder(names))
	line := 1
	for _, name := range names {
		piece := pieces[name]
		before, after, _ := strings.Cut(text, piece)
		line += strings.Count(before, "\n")
		sections = append(sections, yamlfile.Section{Line: line, Text: piece + "\n"})
		text, line = after, line+strings.Count(piece, "\n")
	}
	return sections
}

// inHelmsOrder gives each object its role, and leaves out the hooks of other events, such as a test or a delete.
func inHelmsOrder(objects []Object, upgrade bool) (ordered []Object, err error) {
	// Helm gets only the head of each object, as a file of its own, so that large CRDs are not parsed twice.
	heads, byName := map[string]string{}, map[string]Object{}
	for i, object := range objects {
		var head releaseutil.SimpleHead
		_ = json.Unmarshal(object.JSON, &head) // the caller says what is wrong with a malformed object
		encoded, _ := json.Marshal(head)
		name := fmt.Sprintf("%09d", i)
		heads[name], byName[name] = string(encoded), object
	}
	hooks, resources, err := releaseutil.SortManifests(heads, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(hooks, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	add := func(name string, role Role) {
		object := byName[name]
		object.Role = role
		ordered = append(ordered, object)
	}
	addHooks := func(event release.HookEvent, stage Stage) {
		for _, hook := range hooks {
			if policies := hook.DeletePolicies; slices.Contains(hook.Events, event) {
				add(hook.Path, Role{
					Stage:        stage,
					DeleteBefore: len(policies) == 0 || slices.Contains(policies, release.HookBeforeHookCreation),
					DeleteAfter:  slices.Contains(policies, release.HookSucceeded),
				})
			}
		}
	}
	pre, post := release.HookPreInstall, release.HookPostInstall
	if upgrade {
		pre, post = release.HookPreUpgrade, release.HookPostUpgrade
	}
	addHooks(pre, PreHook)
	for _, resource := range resources {
		add(resource.Name, Role{Stage: Resources})
	}
	addHooks(post, PostHook)
	return ordered, nil
}
