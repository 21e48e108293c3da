package image

import (
	"archive/tar"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/image/imagetest"
)

type layer = imagetest.Layer

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB) Store {
	return Store{Dir: filepath.Join(t.TempDir(), "store"), Scratch: t.TempDir(), Progress: func(string) {}}
}

func asLayout(t testing.TB, images ...v1.Image) string {
	dir := t.TempDir()
	path, err := layout.Write(dir, empty.Index)
	check(t, err)
	for _, img := range images {
		check(t, path.AppendImage(img))
	}
	return dir
}

// listing has the files and links under root, as a layer would have them.
func listing(t testing.TB, root string) (entries []string) {
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			entries = append(entries, name+" -> "+target)
		} else if content, err := os.ReadFile(filepath.Join(root, name)); err == nil {
			entries = append(entries, name+" = "+string(content))
		}
		return err
	}))
	return entries
}

func TestLayersAreAppliedInOrder(t *testing.T) {
	for name, test := range map[string]struct {
		layers []layer
		want   []string
	}{
		"a later file wins":         {[]layer{{"a = old", "b => a"}, {"a = new"}}, []string{"a = new", "b = old"}},
		"a whiteout":                {[]layer{{"d/", "d/a = 1", "d/b = 2"}, {"d/.wh.a = "}}, []string{"d/b = 2"}},
		"an opaque folder":          {[]layer{{"d/a = 1", "d/e/b = 2", "f = 3"}, {"d/e/c = 4", "d/.wh..wh..opq = "}}, []string{"d/e/c = 4", "f = 3"}},
		"a folder becomes a file":   {[]layer{{"d/a = 1"}, {"d = 2"}}, []string{"d = 2"}},
		"through an absolute link":  {[]layer{{"run/", "var/run -> /run"}, {"var/run/pid = 1"}}, []string{"run/pid = 1", "var/run -> /run"}},
		"a file replaces a link":    {[]layer{{"a = 1", "b -> a"}, {"b = 2"}}, []string{"a = 1", "b = 2"}},
		"a name that leads upwards": {[]layer{{"../../a = 1", "up -> ../..", "up/b = 2"}}, []string{"a = 1", "b = 2", "up -> ../.."}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := newStore(t).Get(t.Context(), asLayout(t, imagetest.New(t, v1.Config{}, test.layers...)))
			check(t, err)
			if files := listing(t, got.Root); !slices.Equal(files, test.want) {
				t.Errorf("got %q, want %q", files, test.want)
			}
		})
	}
}

func TestNoLayerReachesOutsideItsRoot(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newStore(t)
		around := filepath.Dir(s.Dir)
		check(t, os.WriteFile(filepath.Join(around, "mine"), []byte("intact"), 0o600))
		paths := rapid.Custom(func(r *rapid.T) string {
			parts := []string{"a", "b", "..", "../..", "mine", around, ".wh.mine", ".wh...", opaqueWhiteout}
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(r, "parts"), "/")
		})
		entries := rapid.Custom(func(r *rapid.T) string {
			return paths.Draw(r, "name") + rapid.SampledFrom([]string{" = ", " -> ", " => "}).Draw(r, "type") + paths.Draw(r, "target")
		})
		got, err := s.Get(t.Context(), asLayout(t, imagetest.New(t, v1.Config{}, rapid.SliceOfN(entries, 1, 6).Draw(r, "layer"))))
		if err == nil {
			for _, entry := range listing(t, got.Root) {
				if strings.HasSuffix(entry, " = intact") {
					r.Fatalf("the image has %s", entry)
				}
			}
			check(t, os.RemoveAll(got.Root))
		}
		if left := listing(t, around); !slices.Equal(left, []string{"mine = intact"}) {
			r.Fatalf("around its root: %q", left)
		}
	})
}

func TestEachSourceGivesTheSameImageAndUnpacksItOnce(t *testing.T) {
	img := imagetest.New(t, v1.Config{Entrypoint: []string{"/manager"}, Env: []string{"A=b"}}, layer{"manager = code"})
	reference, dockerConfig := imagetest.Push(t, img)
	t.Setenv("DOCKER_CONFIG", dockerConfig)
	saved, dir := filepath.Join(t.TempDir(), "saved.tar"), asLayout(t, img, img)
	check(t, tarball.WriteToFile(saved, name.MustParseReference("example.com/operator:1"), img))
	archive, err := os.Create(filepath.Join(t.TempDir(), "oci.tar"))
	check(t, err)
	writer := tar.NewWriter(archive)
	check(t, writer.AddFS(os.DirFS(dir)))
	check(t, writer.Close())
	check(t, archive.Close())

	other := mutate.IndexAddendum{Add: imagetest.New(t, v1.Config{}), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}}}
	nested, err := layout.Write(t.TempDir(), empty.Index)
	check(t, err)
	check(t, nested.AppendIndex(mutate.AppendManifests(empty.Index, other, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: &platform}})))

	shared, unpacked := newStore(t), 0
	shared.Progress = func(string) { unpacked++ }
	for _, source := range []string{reference, saved, dir, archive.Name(), string(nested)} {
		for _, s := range []Store{newStore(t), shared} {
			got, err := s.Get(t.Context(), source)
			check(t, err)
			if files := listing(t, got.Root); !slices.Equal(files, []string{"manager = code"}) || got.Entrypoint[0] != "/manager" || got.Env[0] != "A=b" {
				t.Errorf("%s gives %+v with %q", source, got, files)
			}
		}
	}
	if unpacked != 1 {
		t.Errorf("one store unpacked it %d times", unpacked)
	}
}

func TestAnImageThatCannotBeHadComesWithItsRemedy(t *testing.T) {
	img := imagetest.New(t, v1.Config{}, layer{"manager = code"})
	reference, dockerConfig := imagetest.Push(t, img)
	private, _ := imagetest.Push(t, img)
	t.Setenv("DOCKER_CONFIG", dockerConfig)
	foreign, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "s390x"})
	check(t, err)
	text := filepath.Join(t.TempDir(), "notes.tar")
	check(t, os.WriteFile(text, []byte("no archive"), 0o600))
	damaged := asLayout(t, img)
	manifest, err := img.Manifest()
	check(t, err)
	blob := filepath.Join(damaged, "blobs", "sha256", manifest.Layers[0].Digest.Hex)
	content, err := os.ReadFile(blob)
	check(t, err)
	check(t, os.WriteFile(blob, []byte(strings.Replace(string(content), "code", "evil", 1)), 0o600))

	for source, says := range map[string]string{
		private: "docker login", reference + "0": "check its name and tag", "Not A Name": "begin a path with ./", "./gone": "no such file",
		t.TempDir(): "no index.json", text: "no plain tar archive", asLayout(t, img, imagetest.New(t, v1.Config{})): "save just one",
		asLayout(t, foreign): "it is for linux/s390x", damaged: "it is damaged",
	} {
		s := newStore(t)
		if _, err := s.Get(t.Context(), source); err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), source) {
			t.Errorf("%s gives %v, want %q", source, err, says)
		}
		if left, _ := os.ReadDir(s.Dir); len(left) > 0 {
			t.Errorf("%s leaves %s", source, left[0].Name())
		}
	}
}
