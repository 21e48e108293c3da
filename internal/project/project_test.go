package project

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/seatrial/seatrial/internal/janitor"
)

const (
	config = "version: 1\ninstall: [install.yaml]\noperator: manager\nsamples: [sample.yaml]\n"
	shop   = "apiVersion: example.com/v1\nkind: Store\nmetadata: {name: shop}\nspec: {size: 3}\n"
	asJSON = `{"apiVersion": "example.com/v1", "kind": "Store", "metadata": {"name": "shop"}, "spec": {"size": 3}}`
)

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var install = string(must(os.ReadFile("testdata/v1/install.yaml")))

func write(t *testing.T, all files) {
	t.Helper()
	for name, content := range all {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// load reads a working project in which these files are replaced.
func load(t *testing.T, replaced files) (*Project, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, files{ConfigName: config, "install.yaml": install, "sample.yaml": shop})
	write(t, replaced)
	c, err := ReadConfig(".")
	if err != nil {
		return nil, err
	}
	return Load(c)
}

func TestAVersion1ConfigOpensWhole(t *testing.T) {
	got := must(ReadConfig("testdata/v1"))
	want := Config{
		Version: 1, Samples: []string{"sample.yaml"}, File: ConfigName,
		ReleaseConfig: ReleaseConfig{
			Install: []string{"install.yaml"}, Operator: "bin/manager", Deployment: "shop-operator", Container: "manager",
			Args: []string{"--zap-devel"}, Env: map[string]string{"WATCH_NAMESPACE": "default"},
		},
		Previous: &ReleaseConfig{
			Install: []string{"install.yaml"}, Operator: "bin/old", Deployment: "shop-operator", Container: "proxy",
			Args: []string{"--old"}, Env: map[string]string{"PORT": "8080"},
		},
	}
	if !filepath.IsAbs(got.Operator) || !reflect.DeepEqual(got.RelativeTo("testdata/v1"), want) {
		t.Errorf("got %+v, want %+v with absolute paths", got, want)
	}
	p := must(Load(got))
	if len(p.Samples) != 1 || len(p.Samples[0].Before) != 1 || p.Samples[0].Resource.String() != "stores.example.com" {
		t.Errorf("want one Store after its Secret, got %+v", p.Samples)
	}
	if p.Current.Deployment.Namespace != "system" || p.Current.Container != "manager" || p.Previous.Container != "proxy" {
		t.Errorf("got the containers %s and %s of %+v", p.Current.Container, p.Previous.Container, p.Current.Deployment)
	}
}

func TestInputErrorsNameThePlaceAndTheFix(t *testing.T) {
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, test := range []struct{ file, content, place, fix string }{
		{ConfigName, edit(config, "version: 1\n", ""), ConfigName, `add the line "version: 1"`},
		{ConfigName, "version: 2\nnovelty: true\n", ConfigName, "install a newer one"},
		{ConfigName, edit(config, "samples", "sample"), "seatrial.yaml: line 4", `did you mean "samples"? If not, the keys at the top are version,`},
		{ConfigName, config + "previous:\n  opertor: old\n", "seatrial.yaml: line 6", `did you mean "operator"? If not, the keys under previous are ref,`},
		{ConfigName, config + "colour: blue\n", "seatrial.yaml: line 5", `"colour"; the keys at the top`},
		{ConfigName, config + "crds: [store.example.com]\n", "under crds", `did you mean "stores.example.com"?`},
		{ConfigName, config + "helm: {set: [a=b]}\n", "no chart", "--install"},
		{ConfigName, edit(config, "operator", "Operator"), "seatrial.yaml: line 3", "unknown field"},
		{ConfigName, config + "operator: other\n", "line 5", "already set"},
		{ConfigName, edit(config, "[install.yaml]", "install.yaml"), "seatrial.yaml: line 2: install", "a list"},
		{ConfigName, config + "env: {PORT: 8080}\n", "seatrial.yaml: line 5: env", "in quotes"},
		{ConfigName, config + "previous:\n\toperator: old\n", "line 6", "spaces, not tabs"},
		{ConfigName, config + "previous: {args: [--old]}\n", "previous release", "--previous-operator"},
		{ConfigName, config + "invariants:\n- name: big\n  rule: self.spec.size >\n", "seatrial.yaml: line 7", `the invariant "big" does not compile`},
		{ConfigName, config + "invariants:\n- {name: big, rule: spec.size > 1}\n", "seatrial.yaml: line 6", "undeclared reference to 'spec'"},
		{ConfigName, config + "invariants:\n- {rule: 'true'}\n", "seatrial.yaml: line 6", "needs a name and a rule"},
		{ConfigName, config + "invariants:\n- {name: a, rule: 'true'}\n- {name: a, rule: 'false'}\n", "seatrial.yaml: line 7", "rename one"},
		{ConfigName, config + "services:\n- {command: [sh]}\n", "seatrial.yaml: line 6", "needs hosts"},
		{ConfigName, config + "services:\n- {hosts: ['https://a.example'], command: [sh]}\n", "seatrial.yaml: line 6", "with no scheme"},
		{ConfigName, config + "services:\n- {hosts: [localhost], command: [sh]}\n", "seatrial.yaml: line 6", "point the operator at a name"},
		{ConfigName, config + "services:\n- {hosts: [a.example]}\n", "seatrial.yaml: line 6", "either a command or replies"},
		{ConfigName, config + "services:\n- {hosts: [a.example], replies: [{path: health}]}\n", "seatrial.yaml: line 6", "must begin with /"},
		{ConfigName, config + "services:\n- {hosts: [a.example], command: [python3 fake.py]}\n", ConfigName, "each argument as an item of its own"},
		{ConfigName, config + "observers:\n- {name: my-db, command: [sh]}\n", "seatrial.yaml: line 6", "letters, digits and underscores"},
		{ConfigName, config + "observers:\n- {name: db}\n", "seatrial.yaml: line 6", "needs a command"},
		{ConfigName, config + "operatorImage: example.com/shop:1\n", ConfigName, "take one out"},
		{ConfigName, config + "container: main\n", ConfigName, "one of: proxy, manager"},
		{ConfigName, edit(config, "sample.yaml", "gone.yaml"), "gone.yaml", "no such file"},
		{"install.yaml", edit(install, "k8s.io/v1", "k8s.io/v1beta1"), "install.yaml:1", "generate the CRD as apiextensions.k8s.io/v1"},
		{"install.yaml", edit(install, "kind: Deployment", "kind: deployment"), "install.yaml:18", "correct the kind"},
		{"install.yaml", install + "---\nreplicaCount: 1\n", "install.yaml:26", "needs apiVersion, kind and metadata.name"},
		{"sample.yaml", "```yaml\n" + shop + "```\n", "sample.yaml: line 1", "remove Markdown's"},
		{"sample.yaml", edit(shop, ": ", ":\u00A0"), "line 2", "no-break spaces"},
		{ConfigName, config + "kubernetesVersion: v1.20\n", "kubernetesVersion", "choose one from 1."},
		{ConfigName, config + "kubernetesVersion: latest\n", "kubernetesVersion", "choose one from 1."},
		{"install.yaml", edit(install, "Namespaced", "namespaced"), "install.yaml:1", "write Namespaced or Cluster"},
		{"sample.yaml", edit(shop, "shop}", "shop, lables: {a: b}}"), "sample.yaml:1", `unknown field "lables"`},
		{"sample.yaml", edit(shop, "shop}", "shop, labels: {a: 1}}"), "sample.yaml:1", "quote the value"},
		{"sample.yaml", edit(shop, "shop}", "My Shop}"), "sample.yaml:1", "lower case"},
		{"sample.yaml", edit(asJSON, "{", "{\n// mine\n"), "sample.yaml", "// comments"},
		{"sample.yaml", "# nothing\n", "sample.yaml", "no Kubernetes object"},
		{"sample.yaml", edit(shop, "Store", "Stor"), "sample.yaml:1", "(they have Store.example.com); add it with --install"},
		{"sample.yaml", edit(shop, "/v1", "/v2"), "sample.yaml:1", "use one of: v1"},
		{"sample.yaml", edit(shop, "3", "0"), "sample.yaml:1", "spec.size in body should be greater than or equal to 1"},
		{"sample.yaml", edit(shop, "size", "sise"), "sample.yaml:1", "spec.sise: unknown field"},
		{"sample.yaml", shop + "---\n" + shop, "sample.yaml:6", "also at sample.yaml:1"},
		{"sample.yaml", shop + "...\n" + shop, "sample.yaml:6", "rename one"},
		{"sample.yaml", shop + "---\n" + shop + "spec: {}\n", "line 10", "already set"},
		{"sample.yaml", shop + "# cat <<EOF\nspec: {}\n", "line 6", "already set"},
		{"sample.yaml", edit(shop, "{size: 3}", "{<<: {size: 1}, size: 3}") + "spec: {}\n", "line 5", "already set"},
		{"sample.yaml", asJSON + "\n" + asJSON, "sample.yaml: line 1", `"---" between objects`},
		{"sample.yaml", " apiVersion: example.com/v1\n kind: Store\n metadata: {name: shop}\nspec: {size: 3}\n", "sample.yaml", "indent its keys alike"},
	} {
		_, err := load(t, files{test.file: test.content})
		if err == nil || !strings.Contains(err.Error(), test.place) || !strings.Contains(err.Error(), test.fix) {
			t.Errorf("got %v\nwant %q and %q", err, test.place, test.fix)
		}
	}
}

func TestASampleReadsAlikeHoweverItIsSaved(t *testing.T) {
	const fromCluster = "finalizers: [example.com/a], ownerReferences: [{uid: b}], annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}"
	want := must(load(t, nil)).Samples[0].Object
	for name, content := range map[string]string{
		"CRLF":            strings.ReplaceAll(shop, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + shop,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)),
		"empty documents": "---\n# a comment\n--- # another\n" + shop + "...\n---\n",
		"indented":        strings.ReplaceAll("\n"+shop, "\n", "\n  "),
		"JSON":            asJSON,
		"JSON with tabs":  strings.ReplaceAll(asJSON, ", ", ",\n\t"),
		"a list":          `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
		"a merge key":     strings.Replace(shop, "{size: 3}", "{<<: {size: 1}, size: 3}", 1),
		"kubectl get":     strings.Replace(shop, "shop}", "shop, uid: a, resourceVersion: '7', "+fromCluster+"}", 1) + "status: {ready: true}\n",
	} {
		if p, err := load(t, files{"sample.yaml": content}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := p.Samples[0].Object; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestOnlyAServiceFromAClusterLosesItsAddress(t *testing.T) {
	for rest, kept := range map[string]bool{
		"uid: a}, spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9]}": false, "uid: a}, spec: {clusterIP: None}": true, "}, spec: {clusterIP: 10.0.0.9}": true,
	} {
		got := must(manifestsIn([]byte("{apiVersion: v1, kind: Service, metadata: {name: a, "+rest+"}"), "file"))[0].encoded()
		if strings.Contains(string(got), "clusterIP") != kept {
			t.Errorf("%s gives %s", rest, got)
		}
	}
}

func TestWhichContainerIsTheOperator(t *testing.T) {
	if p := must(load(t, nil)); p.Current.Container != "manager" {
		t.Errorf("beside a proxy, got %s", p.Current.Container)
	}
	const previous = "previous: {operator: old}\n"
	if p := must(load(t, files{ConfigName: config + "container: proxy\n" + previous})); p.Previous.Container != "proxy" {
		t.Errorf("a previous release with the same manifests got %s", p.Previous.Container)
	}
	crd, _, _ := strings.Cut(install, "---")
	if p := must(load(t, files{ConfigName: config + previous, "install.yaml": crd})); p.Current.Container != "operator" || len(p.Notes) != 1 {
		t.Errorf("with no Deployment, got %s and the notes %q", p.Current.Container, p.Notes)
	}
}

func TestFlagsOverrideOnlyWhatTheyGive(t *testing.T) {
	file := Config{Samples: []string{"a"}, ReleaseConfig: ReleaseConfig{Operator: "file", Args: []string{"-v"}}}
	got := file.Overridden(Config{ReleaseConfig: ReleaseConfig{Operator: "flag"}, Previous: &ReleaseConfig{}})
	if file.Operator = "flag"; !reflect.DeepEqual(got, file) {
		t.Errorf("got %+v, want %+v", got, file)
	}
}

func TestAnOperatorThatCannotRun(t *testing.T) {
	for fix, replaced := range map[string]files{"manager does not exist": nil, "chmod +x": {"manager": ""}} {
		if err := must(load(t, replaced)).Build(t.Context(), &janitor.Janitor{}, nil); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("got %v, want %q", err, fix)
		}
	}
}

func TestAnImageIsAReferenceOrAPathThatMovesWithItsProject(t *testing.T) {
	t.Chdir(t.TempDir())
	for given, want := range map[string]string{"example.com/shop:1": "example.com/shop:1", "./built/shop": "./built/shop", "shop.tar": "shop.tar"} {
		flags := Config{ReleaseConfig: ReleaseConfig{OperatorImage: given}}.Resolved(".")
		got := Config{ReleaseConfig: ReleaseConfig{Operator: "src", Command: []string{"python3"}}}.Overridden(flags).RelativeTo(".")
		if got.OperatorImage != want || got.Operator != "" || got.Command != nil {
			t.Errorf("%s gives %+v", given, got.ReleaseConfig)
		}
	}
}
