package source

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var embedLine = regexp.MustCompile(`(?m)^\s*//go:embed\s+(.+)$`)

// Digest is the same for the same operator in any checkout. A Go package is known by the source
// of its module, since what it builds to depends on the folder and on stray files in the work tree.
func Digest(operator string) string {
	if strings.HasSuffix(operator, ".go") { // its package is built
		operator = filepath.Dir(operator)
	}
	if info, err := os.Stat(operator); err != nil || !info.IsDir() {
		return digestOf("", []string{operator})
	}
	module := above(operator, "go.mod")
	var files []string
	walk(module, []string{".go", "go.mod", "go.sum"}, func(path string, content []byte) {
		if strings.HasSuffix(path, "_test.go") {
			return
		}
		files = append(files, path)
		for _, line := range embedLine.FindAllSubmatch(content, -1) {
			for pattern := range strings.FieldsSeq(string(line[1])) {
				matches, _ := fs.Glob(os.DirFS(filepath.Dir(path)), strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
				for _, match := range matches {
					files = append(files, filesUnder(filepath.Join(filepath.Dir(path), match))...)
				}
			}
		}
	})
	name, _ := filepath.Rel(module, operator)
	return name + " " + digestOf(module, files)
}

// CommandDigest is [Digest] for a command in any language. It goes by the files of the
// folder in which that runs, and by those that it names, which may have been built.
func CommandDigest(dir string, command []string) string {
	files := filesUnder(dir)
	for _, word := range command {
		if info, err := os.Stat(filepath.Join(dir, word)); err == nil && info.Mode().IsRegular() {
			files = append(files, filepath.Join(dir, word))
		}
	}
	return digestOf(dir, files)
}

// FilesDigest covers the content of files and folders.
func FilesDigest(paths []string) (digests string) {
	for _, path := range paths {
		digests += digestOf(path, filesUnder(path))
	}
	return digests
}

// filesUnder leaves out what running and building leave behind, and seatrial's own output.
func filesUnder(root string) (files []string) {
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // follows root if it is a link
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path != root && isArtifact(path):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.IsDir():
			files = append(files, path)
		}
		return nil
	})
	return files
}

var (
	artifactName = regexp.MustCompile(`^(\..*|__pycache__|node_modules|target|build|.*\.(log|out|tmp|pyc|egg-info))$`)
	reports      = []string{"report.json", "report.html", "report.sarif", "junit.xml", "summary.md", "trace.txt"}
	findings     = regexp.MustCompile(`/findings/[a-z]+-[0-9a-f]{8}\.yaml$`)
)

func isArtifact(path string) bool {
	name := filepath.Base(path)
	_, noVirtualEnv := os.Stat(filepath.Join(path, "pyvenv.cfg"))
	return artifactName.MatchString(name) || slices.Contains(reports, name) || findings.MatchString(path) || noVirtualEnv == nil
}

// digestOf covers the files' names under root, if there is one, and their bytes.
func digestOf(root string, files []string) string {
	digest := sha256.New()
	for _, path := range files {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		name, _ := filepath.Rel(root, path)
		fmt.Fprintln(digest, name, info.Size())
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(digest, file) // the operator cannot read it either
			_ = file.Close()
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}
