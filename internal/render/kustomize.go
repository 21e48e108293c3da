package render

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/yamlfile"
)

// IsKustomizationFile goes by the name alone.
func IsKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// IsKustomization reports whether dir has a kustomization file.
func IsKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// Includes returns the paths that the kustomization in dir is made of, and whether it is a Component.
// One that cannot be read has none.
func Includes(dir string) (paths []string, component bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		var k types.Kustomization
		if text, err := readChecked(filepath.Join(dir, name)); err != nil || k.Unmarshal(text) != nil {
			continue
		}
		k.FixKustomization()
		for _, path := range slices.Concat(k.Resources, k.Components) {
			paths = append(paths, filepath.Join(dir, path))
		}
		return paths, k.Kind == types.ComponentKind
	}
	return nil, false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Kustomization is `kustomize build dir`.
func Kustomization(dir string) ([]byte, error) {
	defer silenceOutput()()
	disk := &checkedDisk{FileSystem: filesys.MakeFsOnDisk()}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // many Makefiles pass this, and the files are the user's own
	resources, err := krusty.MakeKustomizer(options).Run(disk, dir)
	if err != nil {
		return nil, cmp.Or(disk.refused, err)
	}
	return resources.AsYaml()
}

var silenceLock sync.Mutex

// silenceOutput drops what the libraries print unasked, such as that most
// Kubebuilder projects use deprecated keys. They have no option for it.
func silenceOutput() (restore func()) {
	silenceLock.Lock()
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = nil // writes to a nil file fail, and do no more
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		silenceLock.Unlock()
	}
}

// checkedDisk applies the encodings and limits of yamlfile to the files that kustomize reads.
type checkedDisk struct {
	filesys.FileSystem
	// refused is kept because kustomize takes a file that it cannot read for a missing one.
	refused error
}

func (d *checkedDisk) ReadFile(path string) ([]byte, error) {
	isYAML := IsKustomizationFile(path) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
	if !isYAML || !d.Exists(path) || d.IsDir(path) {
		return d.FileSystem.ReadFile(path)
	}
	text, err := readChecked(path)
	if err == nil && IsKustomizationFile(path) {
		err = checkLocal(path, text)
	}
	d.refused = cmp.Or(d.refused, err)
	return text, err
}

func readChecked(path string) ([]byte, error) {
	text, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := yamlfile.CheckLimits(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

var remote = regexp.MustCompile(`(?i)^([a-z0-9+]+://|git::|[\w-]+@|github\.com[/:])`)

// checkLocal keeps a search for manifests off the network, and a replay the same as its run.
func checkLocal(path string, text []byte) error {
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	k.FixKustomization() // bases become resources
	parts := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, k.Generators, k.Transformers)
	for _, patch := range k.Patches {
		parts = append(parts, patch.Path)
	}
	if i := slices.IndexFunc(parts, remote.MatchString); i >= 0 {
		return fmt.Errorf("%s: %s is remote, and seatrial downloads nothing; pipe the output of kustomize build to --install -", path, parts[i])
	}
	return nil
}
