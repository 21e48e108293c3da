package discover

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// The walk is bounded, since seatrial may be started in a home folder.
const (
	maxDepth   = 6
	maxEntries = 50_000
)

// A tree has the paths of a project that may matter, relative to it, the likeliest first.
type tree struct{ kustomizations, charts, manifests, sources []string }

var (
	ignored        = []string{"vendor", "node_modules", "testdata", "third_party", "seatrial-out"}
	testOrToolPath = regexp.MustCompile(`(^|/)(tests?|e2e|hack|tools|[^/]*[_-]tests?)(/|$)`)
)

func walk(dir string) (t tree) {
	entries := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxEntries {
			return fs.SkipAll
		}
		switch {
		case err != nil: // what cannot be read is no candidate
		case entry.IsDir() && path == ".":
		case entry.IsDir() && (depth(path) > maxDepth || strings.HasPrefix(entry.Name(), ".") || slices.Contains(ignored, entry.Name())):
			return fs.SkipDir
		case entry.IsDir() && render.IsChart(filepath.Join(dir, path)):
			t.charts = append(t.charts, path)
			return fs.SkipDir
		case !entry.Type().IsRegular():
		case render.IsKustomizationFile(path):
			t.kustomizations = append(t.kustomizations, filepath.Dir(path))
		case project.IsManifestFile(entry.Name()):
			t.manifests = append(t.manifests, path)
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			t.sources = append(t.sources, path)
		}
		return nil
	})
	for _, paths := range [][]string{t.kustomizations, t.charts, t.manifests, t.sources} {
		slices.SortStableFunc(paths, func(a, b string) int {
			return cmp.Or(prefer(!testOrToolPath.MatchString(a), !testOrToolPath.MatchString(b)), cmp.Compare(depth(a), depth(b)))
		})
	}
	return t
}

func depth(path string) int { return strings.Count(path, "/") }

// prefer sorts true before false.
func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// text is empty for a file that cannot be read.
func (l *Layout) text(path string) string {
	text, _ := yamlfile.Read(filepath.Join(l.Dir, path))
	return string(text)
}
