package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/project"
)

func TestInitMakesASampleAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS(filepath.Join(examples, "flawed", "deploy"))); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, "main.go"), "package main\nfunc main() {}\n")
	seatrial(t, dir, "init").expect(exitPassed, "found the manifests: deploy", "wrote "+madeSample, "wrote seatrial.yaml")
	seatrial(t, dir, "init").expect(exitCouldNotTest, "overwrites nothing")
	seatrial(t, dir, "__complete", "init", "--from-acto", "").expect(exitPassed, "json")
	config, err := project.ReadConfig(dir)
	if err != nil {
		t.Fatal(err)
	}
	if p, err := project.Load(config); err != nil || len(config.Samples) != 1 || p.Samples[0].Ref.Kind != "Depot" {
		t.Errorf("%+v does not load with a Depot: %v", config, err)
	}
}

func TestASampleFlagSetsTheChosenCRDsAside(t *testing.T) {
	config := flawedConfig(t)
	config.CRDs = []string{"others.example.com"}
	got, err := configure(runCommand(), projectDir(t, config), &project.Config{Samples: config.Samples})
	if err != nil || len(got.CRDs) > 0 {
		t.Errorf("only %v is tested: %v", got.CRDs, err)
	}
}

func TestAnOperatorInPython(t *testing.T) {
	t.Parallel()
	seatrial(t, t.TempDir(), "run", filepath.Join(examples, "python"), "--checks", "update", "--focus", "spec.footer", "--workers", "1").
		expect(exitFindings, "spec.footer", "ConfigMap lobby")
}
