package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

type scenario struct {
	args, stdin string
	code        int
	output      string
}

func (s scenario) check(t *testing.T, more ...string) {
	t.Helper()
	var output bytes.Buffer
	code := run(t.Context(), append(more, strings.Fields(s.args)...), strings.NewReader(s.stdin), &output, &output)
	if code != s.code || !strings.Contains(output.String(), s.output) {
		t.Errorf("%s: exit status %d, want %d with %q in:\n%s", s.args, code, s.code, s.output, &output)
	}
}

const (
	settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	widget   = "apiVersion: example.org/v1\nkind: Widget\nmetadata: {name: w}\n"
	oldSet   = `{"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "r", "generation": 9007199254740993},
 "spec": {"replicas": 0}, "status": {"observedGeneration": 9007199254740992}}`
)

func TestWithoutCluster(t *testing.T) {
	for _, s := range []scenario{
		{"--local -f -", "\ufeff---\n# nothing\n---\n" + settings, 0, "configmap/a is stable: it exists\n"},
		{"--local -f -", strings.ReplaceAll(settings+"---\n"+widget, "\n", "\r\n"), 2, "widget.example.org/w is unknown"},
		{"--local -f -", widget + "---\n" + oldSet, 1, "(have 9007199254740992, want 9007199254740993)"},
		{"--local -f -", `{"apiVersion": "v1", "kind": "List", "items": [` + oldSet + "]}", 1, "replicaset.apps/r is progressing"},
		{"--local -f -", hazard.Deployment, 1, "its controller has not seen it yet"},
		{"--local -f -", `{"apiVersion": "v1", "kind": "List", "items": []}`, 2, "no object in it"},
		{"--local -f -", "", 2, "no object in it"},
		{"--local -f -", "kind: Pod", 2, "lacks apiVersion"},
		{"--local -f -", "just words", 2, "error: -:"},
		{"--local -f missing.yaml", "", 2, "missing.yaml"},
		{"--local --wait -f -", settings, 2, "not with --wait"},
		{"", "", 2, "give either"},
		{"--wiat pod/a", "", 2, "unknown flag"},
		{"--help", "", 0, "--kubeconfig"},
	} {
		s.check(t)
	}
}

func TestNoObjectIsLost(t *testing.T) {
	const (
		web     = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
		release = settings + "---\n" + web
		asJSON  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
		list    = "apiVersion: v1\nkind: List\nitems:\n"
		found   = "deployment.apps/web is progressing"
	)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(release)
	testcluster.Must(t, err)
	indent := func(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" }
	for name, s := range map[string]scenario{
		"UTF-16":                     {stdin: utf16, code: 1, output: found},
		"an end marker and a start":  {stdin: settings + "...\n---\n" + web, code: 1, output: found},
		"a repeated label":           {stdin: strings.Replace(release, "{name: web}", "{name: web, labels: {a: b, a: b}}", 1), code: 1, output: found},
		"a stream of JSON":           {stdin: asJSON + "\n" + oldSet, code: 1, output: "replicaset.apps/r is progressing"},
		"a list in a list":           {stdin: list + "-\n" + indent(list+"-\n"+indent(web)), code: 2, output: "item 1 has items of its own"},
		"an end marker alone":        {stdin: settings + "...\n" + web, code: 2, output: "put a line of ---"},
		"carriage returns alone":     {stdin: strings.ReplaceAll(release, "\n", "\r"), code: 2, output: "only 1 of its 2 documents"},
		"no separator":               {stdin: web + settings, code: 2, output: "-: line 4: apiVersion is already given on line 1"},
		"no dash between items":      {stdin: list + "-\n" + indent(web+settings), code: 2, output: "with a dash"},
		"JSON objects run together":  {stdin: strings.TrimSuffix(oldSet, "}") + "," + asJSON[1:], code: 2, output: `duplicate field "kind"`},
		"a stream of JSON in YAML":   {stdin: "---\n" + asJSON + "\n" + oldSet, code: 2, output: "put a line of ---"},
		"an object that has items":   {stdin: settings + "---\n" + widget + "items: []\n", code: 2, output: "document 2: kubectl would take it for a list"},
		"an object on the separator": {stdin: settings + "--- " + asJSON, code: 2, output: "document separator"},
		"an item with no kind":       {stdin: list + "- metadata: {name: a}\n", code: 2, output: "kind"},
	} {
		s.args = "--local -f -"
		t.Run(name, func(t *testing.T) { s.check(t) })
	}
}

func TestDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	testcluster.Must(t, os.CopyFS("release", fstest.MapFS{
		"a.yaml": {Data: []byte(settings)}, "empty.yaml": {}, "notes.txt": {Data: []byte("words")}, "more/r.json": {Data: []byte(oldSet)},
	}))
	scenario{"--local -f release", "", 0, "configmap/a is stable"}.check(t)
	scenario{"--local -R -f release", "", 1, "replicaset.apps/r is progressing"}.check(t)
	scenario{"--local -f release -f release/empty.yaml", "", 2, "empty.yaml: there is no object in it"}.check(t)
}

func TestOutputHasNoControlCharacters(t *testing.T) {
	const status = `status: {conditions: [{type: Ready, status: "False", message: "\e[1A\r\n\x9b\u202e é"}]}`
	scenario{"--local -f -", widget + status, 1, `: \x1b[1A\r\n\u009b\u202e é` + "\n"}.check(t)
	scenario{"--local -f \x1b[1A", "", 2, `\x1b[1A: no such file`}.check(t)
}

func TestWaitEndsByDefault(t *testing.T) {
	if o, err := parse([]string{"deploy/web", "--wait"}, io.Discard); err != nil || o.timeout <= 0 {
		t.Errorf("the timeout is %s, and the error %v", o.timeout, err)
	}
}

func TestSilentServer(t *testing.T) {
	for name, c := range map[string]struct {
		flags, limit string // limit is the client's timeout, which it tells the server
		interrupt    bool
	}{
		"an interrupt":                 {"", "32s", true},
		"an interrupt with no timeout": {"--timeout 0", "32s", true},
		"a timeout":                    {"--timeout 1s", "32s", false},
		"a request timeout":            {"--request-timeout 1s", "1s", false},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if limit := r.URL.Query().Get("timeout"); limit != c.limit {
					t.Errorf("%s may take %s, want %s", r.URL.Path, limit, c.limit)
				}
				if c.interrupt {
					interrupt()
				}
				select {
				case <-r.Context().Done():
				case <-time.After(15 * time.Second):
					t.Errorf("it still waits for %s", r.URL.Path)
				}
			}))
			defer server.Close()
			var output bytes.Buffer
			args := append(strings.Fields(c.flags), "deploy/web", "--kubeconfig", os.DevNull, "--server", server.URL)
			if code := run(ctx, args, nil, &output, &output); code != exitCouldNotTell || !strings.Contains(output.String(), server.URL) {
				t.Errorf("exit status %d, want 2 and the server's address in:\n%s", code, &output)
			}
		})
	}
}

func TestWithCluster(t *testing.T) {
	c := testcluster.Client(t)
	namespace := testcluster.Namespace(t, c)
	for name, pod := range map[string]string{"web": "{}", "bad": "{containers: [{name: web, image: does-not-exist}]}", "stuck": "{nodeSelector: {no-such: node}}"} {
		u := hazard.Parse(t, hazard.Deployment, "{metadata: {name: "+name+", namespace: "+namespace+"}, spec: {replicas: 1, template: {spec: "+pod+"}}}")
		testcluster.Must(t, c.Create(t.Context(), u))
	}
	for _, s := range []scenario{
		{"deploy/web --wait --timeout 1m", "", 0, "deployment.apps/web is stable: pods available (have 1, want 1)\n"},
		{"-f -", hazard.Deployment, 0, "deployment.apps/web is stable"},
		{"Deployment.v1.apps/web deployments.apps/stuck ns/default", "", 1, "namespace/default is stable"},
		{"deploy/stuck deploy/bad --wait", "", 1, "container web (does-not-exist): ImagePullBackOff"},
		{"deploy/stuck --wait --timeout 2s", "", 1, "waiting: deployment.apps/stuck is progressing"},
		{"deploy/stuck --wait --timeout 2s", "", 1, "gave up after 2s"},
		{"-f -", settings + "...\n" + hazard.Deployment, 2, "line of ---"},
		{"-f -", strings.Replace(hazard.Deployment, "{name: web}", "{name: web, namespace: other}", 1), 2, `"other" does not match the namespace`},
		{"-f -", "{apiVersion: v1, kind: Namespace, metadata: {name: default}}", 0, "namespace/default is stable"},
		{"-f -", widget, 2, `no matches for kind "Widget"`},
		{"deploy/missing", "", 2, `"missing" not found`},
		{"gadget/a", "", 2, `no resource type "gadget"`},
		{"web", "", 2, "TYPE/NAME"},
		{"deploy/web --as nobody", "", 2, "forbidden"},
		{"deploy/web --context missing", "", 2, "missing"},
	} {
		s.check(t, "--kubeconfig", testcluster.Kubeconfig(t), "-n", namespace)
	}
}
