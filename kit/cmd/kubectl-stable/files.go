package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
)

// A source is what one -f names: a file, or those of a directory.
type source struct {
	name  string
	files []file
}

// A file is held in memory, since it may be a pipe and is parsed twice.
type file struct {
	name string
	text []byte
}

func readSources(names []string, recursive bool, stdin io.Reader) ([]source, error) {
	sources := make([]source, len(names))
	for i, name := range names {
		paths, err := expand(name, recursive)
		if err != nil {
			return nil, err
		}
		sources[i].name = name
		for _, path := range paths {
			text, err := readText(path, stdin)
			if err != nil {
				return nil, err
			}
			sources[i].files = append(sources[i].files, file{path, text})
		}
	}
	return sources, nil
}

// expand lists the files that kubectl would read.
func expand(name string, recursive bool) ([]string, error) {
	if name == "-" {
		return []string{name}, nil
	}
	visitors, err := resource.ExpandPathsToFileVisitors(nil, name, recursive, resource.FileExtensions, nil)
	paths := make([]string, len(visitors))
	for i, visitor := range visitors {
		paths[i] = visitor.(*resource.FileVisitor).Path
	}
	return paths, err
}

func readText(path string, r io.Reader) ([]byte, error) {
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		r = f
	}
	return io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

// decode returns the objects in sources, with the lists that kubectl get prints opened.
func decode(sources []source, newBuilder func() *resource.Builder) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, s := range sources {
		before := len(objects)
		for _, f := range s.files {
			more, err := f.decode(newBuilder())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.name, err)
			}
			objects = append(objects, more...)
		}
		if len(objects) == before {
			return nil, fmt.Errorf("%s: there is no object in it", s.name)
		}
	}
	return objects, nil
}

func (f file) decode(builder *resource.Builder) ([]*unstructured.Unstructured, error) {
	written, err := countDocuments(f.text)
	if err != nil {
		return nil, err
	}
	read := &documentCheck{}
	infos, err := builder.Unstructured().Schema(read).Stream(bytes.NewReader(f.text), f.name).Flatten().Do().Infos()
	switch {
	case read.err != nil:
		return nil, read.err
	case err != nil:
		return nil, err
	case read.count < written:
		return nil, fmt.Errorf("kubectl would read only %d of its %d documents; end its lines with LF or CRLF, and %s", read.count, written, separate)
	}
	objects := make([]*unstructured.Unstructured, len(infos))
	for i, info := range infos {
		u, ok := info.Object.(*unstructured.Unstructured)
		if !ok || u.GetKind() == "" || u.GetAPIVersion() == "" || u.GetName() == "" {
			return nil, fmt.Errorf("object %d lacks apiVersion, kind or metadata.name", i+1)
		}
		objects[i] = u
	}
	return objects, nil
}
