package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// Contents tell whether some manifests install an operator.
type Contents struct {
	CRDs []apiextensionsv1.CustomResourceDefinition
	// Kinds has the kind of every object.
	Kinds map[string]bool
	// Unbuilt is why a folder was read as it is, and not through its kustomization.
	Unbuilt error

	config    Config
	manifests []manifest
}

// Inspect reads the manifests of the current release.
func Inspect(config Config) (Contents, error) {
	older, _ := emulated(config.KubernetesVersion) // Load says what is wrong with it
	manifests, err := readRelease(&config.ReleaseConfig, render.Target{Kubernetes: older})
	if err != nil {
		return Contents{}, err
	}
	contents := Contents{Kinds: map[string]bool{}, config: config, manifests: manifests}
	for _, m := range manifests {
		contents.Unbuilt = cmp.Or(contents.Unbuilt, m.kustomizeErr)
		contents.Kinds[m.GetKind()] = true
	}
	contents.CRDs, err = crdsOf(manifests)
	return contents, err
}

// readRelease pins the release's Ref to a commit, so that a replay gets the same one.
func readRelease(release *ReleaseConfig, target render.Target) ([]manifest, error) {
	if release.Ref == "" {
		return readInstall(*release, target)
	}
	cleanup, err := janitor.Start()
	if err != nil {
		return nil, err
	}
	defer cleanup.Close()
	then, err := checkOut(context.Background(), *release, filepath.Join(cleanup.Dir, "source"))
	if err != nil {
		return nil, err
	}
	manifests, err := readInstall(then, target)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), filepath.Join(cleanup.Dir, "source")+"/", release.Ref+":"))
	}
	release.Ref = then.Ref
	return manifests, nil
}

// readInstall reads for the Kubernetes that is linked in, unless the target names another.
func readInstall(release ReleaseConfig, target render.Target) ([]manifest, error) {
	if len(release.Helm.Files)+len(release.Helm.Set) > 0 && !slices.ContainsFunc(release.Install, render.IsChart) {
		return nil, errors.New("there are Helm values, and no chart among the manifests; name it with --install")
	}
	target.Kubernetes = cmp.Or(target.Kubernetes, protocol.KubernetesVersion)
	var earlier []manifest
	manifests, err := readAll(release.Install, func(path string) (found []manifest, err error) {
		switch {
		case path != Stdin && render.IsChart(path):
			target.CRDs = encodeAll(ofKind(earlier, apiextensionsv1.GroupName, "CustomResourceDefinition"))
			found, err = readChart(path, release.Helm, target)
		case path != Stdin && render.IsKustomization(path):
			found, err = readKustomizedFolder(path)
		default:
			found, err = readPlain(path)
		}
		earlier = append(earlier, found...)
		return found, err
	})
	completeSubjects(manifests)
	return manifests, err
}

func ofKind(manifests []manifest, group, kind string) []manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool { return !m.is(group, kind) })
}

func readAll(paths []string, read func(string) ([]manifest, error)) (manifests []manifest, err error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != Stdin {
			return nil, fmt.Errorf("%s: no such file or folder", DisplayPath(path))
		}
		found, err := read(path)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0 && path == Stdin:
			return nil, errNoStdin
		case len(found) == 0:
			return nil, fmt.Errorf("%s: it holds no Kubernetes object", DisplayPath(path))
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

var errNoStdin = errors.New("standard input holds no Kubernetes object: pipe the manifests in, as for the run if this is a replay, or name their file")

// stdin is read once, since the search for samples needs the manifests too.
var stdin = sync.OnceValues(func() ([]byte, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errNoStdin
	}
	return yamlfile.ReadAll(os.Stdin, "standard input")
})

// readPlain reads a file, or the YAML and JSON files under a folder.
func readPlain(root string) (manifests []manifest, err error) {
	if root == Stdin {
		text, err := stdin()
		if err != nil {
			return nil, err
		}
		return manifestsIn(text, "standard input")
	}
	if render.IsKustomizationFile(root) {
		return readKustomization(filepath.Dir(root))
	}
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // or a link to a folder is not followed
	}
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || file != root && !IsManifestFile(entry.Name()) {
			return err
		}
		text, err := yamlfile.Read(file)
		if err != nil {
			return err
		}
		found, err := manifestsIn(text, DisplayPath(file))
		manifests = append(manifests, found...)
		return err
	})
	return manifests, err
}

// IsManifestFile reports whether a file of this name is read as part of its folder.
func IsManifestFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) &&
		!strings.HasPrefix(name, "kustomiz") && !strings.HasPrefix(name, ".") && name != ConfigName
}

// readKustomizedFolder reads the folder's plain files if its kustomization does not build.
// In a Kubebuilder project, those under config often build only as part of another.
func readKustomizedFolder(dir string) ([]manifest, error) {
	manifests, err := readKustomization(dir)
	if err == nil {
		return manifests, nil
	}
	plain, plainErr := readPlain(dir)
	if plainErr != nil || len(plain) == 0 {
		return nil, err
	}
	plain[0].kustomizeErr = err
	return plain, nil
}

func readKustomization(dir string) ([]manifest, error) {
	text, err := render.Kustomization(dir)
	if err != nil {
		return nil, fmt.Errorf("the kustomization %s does not build; fix it, or name its files one by one: %w", DisplayPath(dir), err)
	}
	return manifestsIn(text, "the output of "+DisplayPath(dir))
}
