// Package source reads the operator's own files: to tell where a field is
// declared, and whether two runs tested the same code. It builds nothing.
package source

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario"
)

// A Location is a line of a file. The zero Location is unknown.
type Location struct {
	// File is relative to the top of the git repository, or else to the working directory, if it lies there.
	File string `json:"file"`
	Line int    `json:"line"`
}

func (l Location) String() string { return l.File + ":" + strconv.Itoa(l.Line) }

// A Tree is the source of one operator. It reads nothing until it is asked.
type Tree struct {
	types func() []goTypes
	crds  func() []crd
}

// Open looks at the manifests, and at the Go modules and repositories that hold the operator, the project's folder or them.
func Open(dir, operator string, manifests []string) *Tree {
	around := func(marker string) (roots []string) {
		for _, path := range slices.Concat([]string{operator, dir}, manifests) {
			if root := above(path, marker); root != "" && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
		return roots
	}
	return &Tree{
		types: sync.OnceValue(func() (modules []goTypes) {
			for _, module := range around("go.mod") {
				modules = append(modules, readTypes(module))
			}
			return modules
		}),
		crds: sync.OnceValue(func() []crd { return readCRDs(slices.Concat(manifests, around("go.mod"), around(".git"))) }),
	}
}

// Locate finds a field such as spec.zones[].name, or as much of it as is declared here. It prefers
// the Go type, since the CRD is mostly generated from that. With no field, it finds the kind.
func (t *Tree) Locate(sample scenario.Ref, field string) Location {
	var path []string
	if field != "" {
		path = strings.Split(strings.ReplaceAll(field, "[]", ".[]"), ".")
	}
	version := sample.APIVersion[strings.LastIndex(sample.APIVersion, "/")+1:]
	var found Location
	for _, module := range t.types() {
		found = cmp.Or(found, module.locate(sample.Kind, version, path))
	}
	if found.File == "" {
		found = locateInCRDs(t.crds(), sample.GroupKind(), version, path)
	}
	if found.File == "" {
		return found
	}
	here, _ := os.Getwd()
	for _, root := range []string{above(found.File, ".git"), here} {
		if relative, err := filepath.Rel(root, found.File); err == nil && filepath.IsLocal(relative) {
			return Location{filepath.ToSlash(relative), found.Line}
		}
	}
	return found
}

// Top is the top of the git repository that holds a path, or else the nearest folder.
func Top(path string) string { return cmp.Or(above(path, ".git"), above(path, ".")) }

// above returns the nearest folder at or above path that holds name, or "".
func above(path, name string) string {
	if path == "" {
		return ""
	}
	for dir, _ := filepath.Abs(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Larger files are not written by people, nor by controller-gen.
const maxFileSize = 16 << 20

// walk visits the files at or under root that have one of the suffixes, in the order of their
// names. It skips what it cannot read, and hidden, vendored and test data folders.
func walk(root string, suffixes []string, visit func(path string, content []byte)) {
	if info, err := os.Stat(root); err != nil {
		return
	} else if info.IsDir() {
		root += string(filepath.Separator) // follows root if it is a link
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		name := entry.Name()
		if entry.IsDir() && path != root && (name[0] == '.' || name[0] == '_' || name == "vendor" || name == "testdata" || name == "node_modules") {
			return filepath.SkipDir
		}
		if !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			return nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize {
			if content, err := os.ReadFile(path); err == nil {
				visit(path, content)
			}
		}
		return nil
	})
}
