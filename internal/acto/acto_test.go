package acto

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project"
)

func deployment(name, container string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, spec: {template: {spec: {containers: [{name: " + container + "}]}}}}\n---\n"
}

// read imports a config that stands in data/shop, as in Acto's checkout.
func read(t *testing.T, text string) (got *Import, top string, err error) {
	top = t.TempDir()
	shop := filepath.Join(top, "data", "shop")
	err = errors.Join(os.MkdirAll(shop, 0o755), os.MkdirAll(filepath.Join(top, "cmd"), 0o755))
	for name, content := range map[string]string{
		"config.json": text, "crd.yaml": "", "cr.yaml": "", "operator.yaml": deployment("shop", "main"),
		"helper.yaml": deployment("cert-manager", "controller"), "two.yaml": deployment("front", "web") + deployment("back", "main"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(shop, name), []byte(content), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	got, err = Read(filepath.Join(shop, "config.json"), top)
	return got, top, err
}

func TestAConfigIsCarriedOver(t *testing.T) {
	for _, test := range []struct {
		deploy, container string
		left              []string
	}{
		{deploy: `{"method": "YAML", "init": "data/shop/crd.yaml", "file": "data/shop/operator.yaml"}`},
		{
			deploy: `{"steps": [{"apply": {"file": "data/shop/crd.yaml", "namespace": null}}, {"wait": {"duration": 5}},
				{"helm_install": {"chart": "db", "repo": "https://charts.example.com"}},
				{"apply": {"file": "moved/operator.yaml", "operator": true, "operator_container_name": "main"}}]}`,
			container: "main", left: []string{"deploy.steps[1]", "deploy.steps[2] db"},
		},
	} {
		got, top, err := read(t, `{"deploy": `+test.deploy+`, "seed_custom_resource": "data/shop/cr.yaml", "crd_name": "stores.example.com",
			"focus_fields": [["spec", "zones", "ITEM", "name"]], "diff_ignore_fields": ["uid"], "wait_time": 9, "context": null, "analysis": {"entrypoint": "cmd"}}`)
		if err != nil {
			t.Fatal(err)
		}
		want := project.Config{
			ReleaseConfig: project.ReleaseConfig{Install: []string{"data/shop/crd.yaml", "data/shop/operator.yaml"}, Operator: "cmd", Deployment: "shop", Container: test.container},
			Samples:       []string{"data/shop/cr.yaml"}, CRDs: []string{"stores.example.com"}, Focus: []string{"spec.zones.name"},
		}.Resolved(top)
		if !reflect.DeepEqual(got.Config, want) {
			t.Errorf("got %+v, want %+v", got.Config, want)
		}
		var left []string
		for _, line := range got.Left {
			what, _, _ := strings.Cut(line, ": ")
			left = append(left, what)
		}
		if !reflect.DeepEqual(left, append(test.left, "diff_ignore_fields uid", "wait_time")) {
			t.Errorf("left are %q", got.Left)
		}
	}
}

func TestTheMarkedStepHasTheOperator(t *testing.T) {
	const helper = `{"apply": {"file": "helper.yaml", "operator_container_name": "controller"}}`
	for name, test := range map[string]struct {
		step, deployment, container string
		left                        int
	}{
		"its only Deployment":        {step: `"file": "operator.yaml"`, deployment: "shop"},
		"by its name":                {step: `"file": "two.yaml", "operator_deployment_name": "front"`, deployment: "front"},
		"by its container":           {step: `"file": "two.yaml", "operator_container_name": "main"`, deployment: "back", container: "main"},
		"named after a Helm release": {step: `"file": "operator.yaml", "operator_deployment_name": "acto-shop"`, deployment: "shop"},
		"one of several":             {step: `"file": "two.yaml"`, left: 1},
	} {
		got, _, err := read(t, `{"seed_custom_resource": "cr.yaml", "deploy": {"steps": [`+helper+`, {"apply": {"operator": true, `+test.step+`}}, `+helper+`]}}`)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got.Config.Deployment != test.deployment || got.Config.Container != test.container || len(got.Left) != test.left {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnotherFileIsRefused(t *testing.T) {
	for _, text := range []string{`{"name": "x"}`, `{"deploy": 1}`, `[`} {
		if _, _, err := read(t, text); err == nil || !strings.Contains(err.Error(), "config.json from Acto") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
