package yamlfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	var steps strings.Builder
	for i := range 3000 {
		steps.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for name, test := range map[string]struct{ text, says string }{
		"doubling aliases":       {bomb, "use fewer aliases"},
		"aliases of a long text": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "line 2: with its aliases"},
		"an alias in itself":     {"&a [*a]", "levels deep"},
		"deep JSON":              {"a: 1\n---\n" + nested(300), "line 3: it is nested"},
		"deeper than the parser": {nested(20_000), "levels deep"},
		"deep indentation":       {steps.String(), "levels deep"},
		"countless brackets":     {"[" + strings.Repeat(nested(100)+",", maxValues/50) + "]", "commas and brackets"},
		"countless values":       {"[" + strings.Repeat("a,", 2*maxValues) + "]", "split it"},
	} {
		if _, err := Split([]byte(test.text)); err == nil || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%s: got %v, want %q", name, err, test.says)
		}
	}
	if documents, err := Split([]byte(nested(maxDepth - 1))); len(documents) != 1 {
		t.Errorf("within the limit: %v", err)
	}
}

func TestAHugeFileIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "huge.yaml")
	if err := errors.Join(os.WriteFile(file, nil, 0o644), os.Truncate(file, 1<<30)); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(file); err == nil || !strings.Contains(err.Error(), "huge.yaml: it is larger than 64 MB") {
		t.Errorf("got %v", err)
	}
}

func TestJSONKeepsItsEscapes(t *testing.T) {
	documents, err := Split([]byte(`["a\/b", "\ud83d\uDE00", "\\ud83d\\ude00", "\\/\u00e9"]`))
	if want := `["a/b","😀","\\ud83d\\ude00","\\/é"]`; err != nil || string(documents[0].JSON) != want {
		t.Errorf("got %+v (%v), want %s", documents, err, want)
	}
}

func TestValuesAreThoseThatKubectlReads(t *testing.T) {
	for name, text := range map[string]string{
		"booleans":            "[yes, No, on, OFF, y, n, true, 'yes', !!str no, !!bool yes, yEs]",
		"numbers":             "[0644, 0o17, 0x1F, 1_000, 1e3, 1.10, 9007199254740993, 18446744073709551615, 1:30]",
		"times":               "[2031-04-17, 2031-04-17T08:30:00.10+01:00]",
		"nulls":               "{a: ~, b: null, c: , d: 'null'}",
		"keys":                "{80: a, on: b, 1.50: c, 2031-04-17: d, '<<': e}",
		"tags":                "[!!binary aGk=, !Ref name, !!float 1]",
		"a block":             "a: |\n  yes\nb: >-\n  no\n",
		"an alias":            "{a: &x [1], b: *x}",
		"a key after a merge": "{<<: {a: 1, b: 1}, a: 2}",
		"a merge after a key": "{a: 2, <<: {a: 1}}",
		"several merges":      "{<<: [{a: 1}, {a: 2, b: 2}], <<: {b: 3}}",
	} {
		want, kubectlErr := yaml.YAMLToJSON([]byte(text))
		documents, err := Split([]byte(text))
		if err := errors.Join(err, kubectlErr); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := documents[0].JSON; string(got) != string(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAnErrorNamesItsLineAndQuotesNoValue(t *testing.T) {
	for name, test := range map[string]struct{ text, says string }{
		"a tab":               {"b:\n\tc: CANARY", "line 4: found character that cannot start any token; indent with spaces"},
		"an open quote":       {"b: 1\nc: 'CANARY", "line 4: found unexpected end of stream; check the indentation, quotes"},
		"a doubled key":       {"b: 1\nb: CANARY", `line 4: key "b" already set in map; remove one`},
		"an unknown anchor":   {"b: *CANARY", "line 3: unknown anchor; define it"},
		"a template":          {"b: {{CANARY}}", "line 3: invalid map key; quote"},
		"a wrong tag":         {"b: !!int CANARY", "line 3: the value does not fit its tag; quote"},
		"infinity":            {"b: .inf", "line 3: JSON has no such number; put it in quotes"},
		"a merge of a string": {"<<: CANARY", "line 3: << merges only mappings; give it"},
		"two JSON objects":    {"{}\n{\"b\": \"CANARY\"}", "line 3: more follows the end of this document; indent"},
	} {
		_, err := Split([]byte("a: 1\n---\n" + test.text))
		if err == nil || !strings.HasPrefix(err.Error(), test.says) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v, want %q", name, err, test.says)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"a: 1\n---\nb: [2]\n...\n", "a: &x {b: 1}\nc: {<<: *x, b: 2}\n", "{\"a\": 1}\n{}", "a: |\r\n  ---\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := Split([]byte(text))
		line := 0
		for _, document := range documents {
			if !json.Valid(document.JSON) || document.Line <= line {
				t.Fatalf("after line %d comes %q at line %d", line, document.JSON, document.Line)
			}
			line = document.Line
		}
	})
}
