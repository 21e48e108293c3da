package project

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/trial"
)

// The largest install bundles in public use have about 10 MB.
const maxFileSize = 64 << 20

// readText returns a file as UTF-8, whichever byte-order mark it has.
func readText(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxFileSize {
		return nil, fmt.Errorf("%s: it is larger than %d MB; split it", file, maxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", file, err)
	}
	return text, nil
}

// ReadStrictly is [DecodeStrictly] for a file.
func ReadStrictly(file string, into any) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	if err := DecodeStrictly(text, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

type document struct {
	line int
	json []byte
}

var (
	lineBreak = regexp.MustCompile(`\r\n?`)
	// A byte-order mark stands in the middle of files that were joined with cat.
	separator = regexp.MustCompile(`(?m)^\x{FEFF}?(---|\.\.\.)([ \t]|$)`)
	// Only a document that begins indented or with a bracket can end before its text does.
	mayEndEarly = regexp.MustCompile(`^(\s*(#.*)?\n)*( +[^\s#]|[{[])`)
)

// splitDocuments leaves out empty documents.
func splitDocuments(text []byte) (documents []document, err error) {
	line := 1
	for _, part := range separator.Split(string(lineBreak.ReplaceAll(text, []byte("\n"))), -1) {
		encoded, err := yaml.YAMLToJSONStrict([]byte(part))
		if err != nil { // again with the lines before it, so that the error counts from the top of the file
			_, err = yaml.YAMLToJSONStrict([]byte(strings.Repeat("\n", line-1) + part))
			if encoded = overridingMerge(part, err); encoded == nil {
				return nil, withYAMLAdvice(err)
			}
		}
		blank := len(part) - len(strings.TrimLeft(part, "\n"))
		if hasUnreadRest(part) {
			return nil, fmt.Errorf("line %d: more follows the end of this document: indent its keys alike, and put a line \"---\" between objects", line+blank)
		}
		if !bytes.Equal(encoded, []byte("null")) {
			documents = append(documents, document{line + blank, encoded})
		}
		line += strings.Count(part, "\n")
	}
	return documents, nil
}

func withYAMLAdvice(err error) error {
	if strings.Contains(err.Error(), "cannot start any token") {
		return fmt.Errorf("%w; indent with spaces, not tabs, and quote a value that begins with @, %% or `", err)
	}
	return err
}

// hasUnreadRest finds what the parser drops in silence after the first
// document, such as a second JSON object. Nested under a key, that is an error.
func hasUnreadRest(part string) bool {
	if !mayEndEarly.MatchString(part) {
		return false
	}
	_, err := yaml.YAMLToJSON([]byte("all:" + strings.ReplaceAll("\n"+part, "\n", "\n ")))
	return err != nil
}

// overridingMerge accepts a key that overrides one from "<<", which the strict parser takes for doubled.
func overridingMerge(part string, err error) []byte {
	if err == nil || !strings.Contains(part, "<<:") || !strings.Contains(err.Error(), "already set") {
		return nil
	}
	encoded, _ := yaml.YAMLToJSON([]byte(part))
	return encoded
}

// A manifest is one object, and the place where it was read.
type manifest struct {
	*unstructured.Unstructured
	place string
}

func (m manifest) ref() trial.Ref {
	return trial.Ref{APIVersion: m.GetAPIVersion(), Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName()}
}

func (m manifest) encoded() json.RawMessage {
	encoded, _ := json.Marshal(m.Object) // it was decoded from JSON
	return encoded
}

func (m manifest) into(typed any) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, typed); err != nil {
		return fmt.Errorf("%s: %s: %w", m.place, m.ref(), err)
	}
	return nil
}

// readManifests reads files, and the YAML and JSON files under folders.
func readManifests(paths []string) (manifests []manifest, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, fmt.Errorf("%s: no such file or folder", shown(root))
		} else if info.IsDir() {
			root += string(filepath.Separator) // or a link to a folder is not followed
		}
		before := len(manifests)
		err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || file != root && !isManifestFile(entry.Name()) {
				return err
			}
			found, err := readFile(file)
			manifests = append(manifests, found...)
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(manifests) == before {
			return nil, fmt.Errorf("%s: it holds no Kubernetes object", shown(root))
		}
	}
	return manifests, nil
}

func isManifestFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) &&
		!strings.HasPrefix(name, "kustomiz") && !strings.HasPrefix(name, ".") && name != ConfigName
}

func readFile(file string) (manifests []manifest, err error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	documents, err := splitDocuments(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown(file), err)
	}
	for _, document := range documents {
		place := fmt.Sprintf("%s:%d", shown(file), document.line)
		var content any
		if err := utiljson.Unmarshal(document.json, &content); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		found, err := objectsIn(content, place)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

// What `kubectl get -o yaml` prints beyond what was applied.
var serverSet = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

func objectsIn(content any, place string) (manifests []manifest, err error) {
	fields, _ := content.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	if items, isList := fields["items"].([]any); isList && strings.HasSuffix(object.GetKind(), "List") {
		for _, item := range items {
			found, err := objectsIn(item, place)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, found...)
		}
		return manifests, nil
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
		return nil, fmt.Errorf("%s: this is no Kubernetes object: it needs apiVersion, kind and metadata.name, each a string", place)
	}
	// A beta version may have lost the kind, as PodSecurityPolicy. The world deals with that.
	if kind := object.GroupVersionKind(); kind.Version == "v1" && scheme.Scheme.IsVersionRegistered(kind.GroupVersion()) && !scheme.Scheme.Recognizes(kind) {
		return nil, fmt.Errorf("%s: %s has no kind %q; correct the kind or the apiVersion", place, kind.GroupVersion(), kind.Kind)
	}
	delete(fields, "status")
	for _, key := range serverSet {
		unstructured.RemoveNestedField(fields, "metadata", key)
	}
	unstructured.RemoveNestedField(fields, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	return []manifest{{object, place}}, nil
}

// shown is a path as the user would write it.
func shown(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
