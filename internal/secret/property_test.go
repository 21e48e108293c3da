package secret

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

var passwords = rapid.SliceOfNDistinct(rapid.OneOf(
	rapid.StringMatching(`K[a-zA-Z0-9]{7,20}7`),
	rapid.StringMatching(`K[a-c0-9 /+@:%&<>"\\=é#,{}-]{5,20}7`),
	rapid.StringMatching(`[1-8]{9}`),
	rapid.StringMatching(`[1-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`),
), 2, 4, rapid.ID)

func TestNoFormOfASecretSurvivesAndEachStaysApart(t *testing.T) {
	encoder := rapid.SampledFrom(slices.Sorted(maps.Keys(encoders)))
	rapid.Check(t, func(t *rapid.T) {
		secrets := passwords.Draw(t, "secrets")
		s := setWith(secrets...)
		p, origins := s.Pseudonyms(), map[string]string{}
		inner, outer := encoders[encoder.Draw(t, "inner")], encoders[encoder.Draw(t, "outer")]
		for _, value := range secrets {
			for _, text := range []string{value, url.QueryEscape(value), inner(value), outer(inner(value))} {
				safe := p.Text("before " + text + " after")
				if strings.Contains(safe, text) || s.Mask(safe) != safe {
					t.Fatalf("%q shows in %q", value, safe)
				}
				if other, seen := origins[safe]; seen && other != text {
					t.Fatalf("%q and %q both become %q", text, other, safe)
				}
				origins[safe] = text
			}
			copies := func(value string) []byte {
				applied, _ := json.Marshal(field.Object{"value": value})
				encoded, _ := json.Marshal([]any{secretWith("file", value), value, "--password=" + value, string(applied), []byte(value)})
				return encoded
			}
			if got, want := pseudonymised(t, p, copies(value)), copies(p.Text(value)); !slices.Equal(got, want) {
				t.Fatalf("the copies of %q are %s, want %s", value, got, want)
			}
		}
	})
}

var fileFormats = map[string]func(settings field.Object) string{
	"JSON":          func(s field.Object) string { file, _ := json.Marshal(s); return string(file) },
	"indented JSON": func(s field.Object) string { file, _ := json.MarshalIndent(s, "", "  "); return string(file) },
	"YAML":          toYAML,
	"gzip":          func(s field.Object) string { return zip(toYAML(s)) },
	"base64":        func(s field.Object) string { return toBase64(toYAML(s)) },
	"YAML in YAML":  func(s field.Object) string { return toYAML(field.Object{"inner": toYAML(s), "version": 1}) },
	"properties":    func(s field.Object) string { return toLines("%s=%v\n", s) },
	"words":         func(s field.Object) string { return toLines("%s %v\n", s) },
}

func toYAML(settings field.Object) string {
	file, _ := yaml.Marshal(settings)
	return string(file)
}

func toLines(format string, settings field.Object) (file string) {
	file = "version=1\nformat=lines\n"
	for path, leaf := range field.Leaves(settings) {
		if line := fmt.Sprintf(format, path, leaf); strings.TrimSpace(line) != path.String() { // a word alone is a value
			file += line
		}
	}
	return file
}

func TestCompareFindsTheSameDifferences(t *testing.T) {
	ordinary := []any{
		"verbose", "info", "two words", "", "made-up", "db://made-up:80/x", int64(1), int64(10), 1.5, true, false,
		"2026-01-02T03:04:05Z", "2026-01-02T03:04:06Z", "db://241.0.0.7:80", "db://241.0.0.8:80",
	}
	rapid.Check(t, func(t *rapid.T) {
		values := slices.Clone(ordinary)
		secrets := passwords.Draw(t, "secrets")
		for _, password := range secrets {
			values = append(values, password, "db://ann:"+url.QueryEscape(password)+"@db")
		}
		value := rapid.SampledFrom(values)
		format := fileFormats[rapid.SampledFrom(slices.Sorted(maps.Keys(fileFormats))).Draw(t, "format")]
		s := setWith(secrets...)
		s.Spare("made-up")
		var objects [2][]json.RawMessage
		for i := range objects {
			settings := field.Object{"level": value.Draw(t, "level"), "db": field.Object{"password": value.Draw(t, "password")}}
			if rapid.Bool().Draw(t, "optional") {
				settings["extra"] = value.Draw(t, "extra")
			}
			file, single := format(settings), fmt.Sprint(value.Draw(t, "single"))
			secret, _ := json.Marshal(field.Object{"kind": "Secret", "data": field.Object{"file": []byte(file), "single": []byte(single)}})
			copied, _ := json.Marshal(field.Object{"kind": "ConfigMap", "binaryData": field.Object{"file": []byte(file)}, "data": field.Object{"single": single, "lines": toLines("%s=%v\n", settings)}})
			objects[i] = []json.RawMessage{secret, copied}
			s.AddSecret(secret)
		}
		p := s.Pseudonyms()
		for i, kind := range []string{"Secret", "ConfigMap"} {
			a, b := objects[0][i], objects[1][i]
			safeA, safeB := pseudonymised(t, p, a), pseudonymised(t, p, b)
			if got, want := slices.Sorted(maps.Keys(leaves(kind, safeA))), slices.Sorted(maps.Keys(leaves(kind, a))); !slices.Equal(got, want) {
				t.Fatalf("the leaves are %q, want %q", got, want)
			}
			if got, want := differingPaths(kind, safeA, safeB), differingPaths(kind, a, b); !slices.Equal(got, want) {
				t.Fatalf("%v and\n%v differ in %q, but\n%v and\n%v in %q", textsOf(kind, a), textsOf(kind, b), want, textsOf(kind, safeA), textsOf(kind, safeB), got)
			}
			for path, text := range textsOf(kind, safeA) {
				if slices.ContainsFunc(secrets, func(password string) bool {
					return strings.Contains(text, password) || strings.Contains(text, url.QueryEscape(password))
				}) {
					t.Fatalf("%s shows %q", path, text)
				}
			}
		}
	})
}

func leaves(kind string, object json.RawMessage) compare.Leaves {
	return compare.LeavesOf(trace.Version{Ref: scenario.Ref{APIVersion: "v1", Kind: kind}, Object: object})
}

func textsOf(kind string, object json.RawMessage) map[string]string {
	texts := map[string]string{}
	for path, leaf := range leaves(kind, object) {
		texts[path] = leaf.Text()
	}
	return texts
}

func differingPaths(kind string, a, b json.RawMessage) (paths []string) {
	for _, d := range (compare.Noise{}).Changes(compare.Key{}, leaves(kind, a), leaves(kind, b)) {
		paths = append(paths, d.Path)
	}
	return paths
}
