package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	storeTypes = `package v1

import shared "example.com/shop/api/common"

type Store struct { // 5
	Spec StoreSpec 'json:"spec"'
}

type StoreSpec struct {
	shared.Base 'json:",inline"'
	*StoreSpec
	Zones []Zone           'json:"zones,omitempty"' // 12
	Users map[string]*Zone 'json:"users"'
	Pod   corev1.PodSpec   'json:"pod"' // 14
}

type Zone struct {
	Name string 'json:"name"' // 18
}
`
	storeCRD = `kind: Namespace
---
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Store}
  versions:
    - name: v2
    - name: v1 # 9
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                name: {type: string} # 15
                zones:
                  items:
                    properties:
                      name: {type: string} # 19
                users:
                  additionalProperties:
                    properties:
                      name: {type: string} # 23
`
)

// checkout makes a repository with the operator in a folder of it, and returns that folder.
func checkout(t *testing.T, withGo bool) string {
	files := fstest.MapFS{".git/HEAD": {}, "operator/deploy/crd.yaml": {Data: []byte(storeCRD)}}
	for name, text := range map[string]string{
		"go.mod": "module example.com/shop\n", "api/v1/types.go": storeTypes, "api/v2/types.go": storeTypes, "vendor/v1/types.go": storeTypes,
		"api/common/base.go": "package common\n\ntype Base struct {\n\tImage string 'json:\"image\"'\n}\n",
	} {
		if withGo {
			files["operator/"+name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "'", "`"))}
		}
	}
	root := t.TempDir()
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, "operator")
}

func TestLocate(t *testing.T) {
	for withGo, places := range map[bool]map[string]string{
		true: {
			"": "api/v1/types.go:5", "spec.zones": "api/v1/types.go:12", "spec.zones[].name": "api/v1/types.go:18", "spec.users.*.name": "api/v1/types.go:18",
			"spec.pod.affinity": "api/v1/types.go:14", "spec.image": "api/common/base.go:4", "spec.unknown": "api/v1/types.go:6",
		},
		false: {
			"": "deploy/crd.yaml:9", "spec.name": "deploy/crd.yaml:15", "spec.zones[].name": "deploy/crd.yaml:19",
			"spec.users.*.name": "deploy/crd.yaml:23", "spec.unknown": "deploy/crd.yaml:13",
		},
	} {
		dir := checkout(t, withGo)
		tree := Open(dir, filepath.Join(dir, "bin/manager"), []string{filepath.Join(dir, "deploy")})
		for field, want := range places {
			if got := tree.Locate(scenario.Ref{APIVersion: "example.com/v1", Kind: "Store"}, field); got.String() != "operator/"+want {
				t.Errorf("%q is at %s, want %s", field, got, want)
			}
		}
		if got := tree.Locate(scenario.Ref{APIVersion: "example.com/v1", Kind: "Depot"}, "spec.name"); got != (Location{}) {
			t.Errorf("an unknown kind is at %s", got)
		}
	}
}

func TestADigestFollowsTheCodeAndNotTheCheckout(t *testing.T) {
	one, other := checkout(t, true), checkout(t, true)
	write := func(name string) {
		if err := os.WriteFile(filepath.Join(other, name), []byte("package main"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if write("report.json"); Digest(one) != Digest(other) {
		t.Error("two checkouts of the same code differ")
	}
	if write("main.go"); Digest(one) == Digest(other) {
		t.Error("a new Go file makes no difference")
	}
	if Digest(filepath.Join(other, "main.go")) != Digest(other) {
		t.Error("a Go file does not stand for its package")
	}
	if Digest(filepath.Join(other, "report.json")) == Digest(filepath.Join(other, "go.mod")) {
		t.Error("two executables are alike")
	}
	if Digest(filepath.Join(one, "go.mod")) != Digest(filepath.Join(other, "go.mod")) {
		t.Error("an executable is known by its path")
	}
}

func TestADigestFollowsEmbeddedAndBuiltFiles(t *testing.T) {
	digests := func(content string) (module, command string) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{
			"go.mod": {}, "main.go": {Data: []byte("package main\n\n//go:embed a.txt all:target\n")}, "target/app.jar": {Data: []byte(content)},
		}); err != nil {
			t.Fatal(err)
		}
		return Digest(dir), CommandDigest(dir, []string{"java", "-jar", "target/app.jar"})
	}
	module, command := digests("one")
	if otherModule, otherCommand := digests("two"); module == otherModule || command == otherCommand {
		t.Errorf("got %s and %s, then %s and %s", module, command, otherModule, otherCommand)
	}
}

func TestAnExecutablesTypesAreFoundFromItsManifests(t *testing.T) {
	elsewhere, manifests := t.TempDir(), []string{filepath.Join(checkout(t, true), "config/default")}
	got := Open(elsewhere, filepath.Join(elsewhere, "manager"), manifests).Locate(scenario.Ref{APIVersion: "example.com/v1", Kind: "Store"}, "spec.zones")
	if got.String() != "operator/api/v1/types.go:12" {
		t.Errorf("got %s", got)
	}
}

func TestACRDIsFoundInTheProjectIfTheManifestsDoNotHoldIt(t *testing.T) {
	dir := checkout(t, false)
	if got := Open(dir, dir, []string{"-"}).Locate(scenario.Ref{APIVersion: "example.com/v1", Kind: "Store"}, "spec.name"); got.Line != 15 {
		t.Errorf("got %s", got)
	}
}
