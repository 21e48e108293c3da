package main

import (
	"bytes"
	"strings"
	"testing"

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
		{"deploy/missing", "", 2, `"missing" not found`},
		{"gadget/a", "", 2, `no resource type "gadget"`},
		{"web", "", 2, "TYPE/NAME"},
		{"deploy/web --as nobody", "", 2, "forbidden"},
		{"deploy/web --context missing", "", 2, "missing"},
	} {
		s.check(t, "--kubeconfig", testcluster.Kubeconfig(t), "-n", namespace)
	}
}
