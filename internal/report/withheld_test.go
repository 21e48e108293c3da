package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

const (
	openCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}]}}`
	secretSample = "apiVersion: example.com/v1\nkind: Store\nmetadata: {name: shop}\n" +
		"spec: {password: CANARYone, users: [{motto: CANARY two}], pin: 8675309, title: ordinary, big: 9007199254740993}\n"
)

// saveSecretFinding saves a finding in out, of a run that has put some of the sample's fields in a Secret.
func saveSecretFinding(t *testing.T) *campaign.Finding {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		project.ConfigName: "version: 1\ninstall: [crd.yaml]\noperator: manager\nsamples: [sample.yaml]\nenv: {API_TOKEN: CANARYthree}\n",
		"crd.yaml":         openCRD, "sample.yaml": secretSample,
	} {
		succeed(t, os.WriteFile(name, []byte(content), 0o644))
	}
	p := must(project.Load(must(project.ReadConfig("."))))
	p.Secrets().Add("say CANARY two", "8675309")
	sample := trialtest.JSON(p.Samples[0].Object)
	moved := trialtest.JSON(field.With(p.Samples[0].Object, field.Keys("spec", "title"), "CANARYone"))
	finding := &campaign.Finding{ID: "value-1a2b3c4d", Check: "value", Sample: p.Samples[0].Ref, Experiment: check.Experiment{
		Probe: &check.Probe{Path: field.Keys("spec", "title"), Marked: sample},
		Steps: trial.Case{{Verb: trial.Apply, Objects: []json.RawMessage{sample}}, {Verb: trial.Apply, Objects: []json.RawMessage{moved}}},
	}}
	succeed(t, errors.Join(Prepare("out"), SaveFinding("out", p, finding)))
	return finding
}

func TestAFindingFileHasNoSecretAndReplaysWholeAlsoAfterAMerge(t *testing.T) {
	finding := saveSecretFinding(t)
	succeed(t, errors.Join(os.MkdirAll("far/shards", 0o755), os.Rename("out", "far/shards/1"), Prepare("merged/deeper")))
	succeed(t, Part{&Report{Shard: &Shard{Out: "out"}}, "far/shards/1"}.copyFinding(finding.ID, "merged/deeper"))
	path := FindingPath("merged/deeper", finding.ID)
	if text := string(must(os.ReadFile(path))); strings.Contains(text, "CANARY") || strings.Contains(text, "8675309") || !strings.Contains(text, "title: ordinary") {
		t.Errorf("the file is\n%s", text)
	}
	file := must(ReadFinding(path))
	p := must(file.Load(project.Config{}))
	if got, want := string(trialtest.JSON(file.Experiment)), string(trialtest.JSON(finding.Experiment)); got != want || p.Current.Env["API_TOKEN"] != "CANARYthree" {
		t.Errorf("the env is %s, and the steps are\n%s, want\n%s", p.Current.Env, got, want)
	}
	if p.Secrets().Mask("CANARY two") != secret.Masked {
		t.Error("the replay does not know what the run had learned")
	}
}

func TestAHandEditThatCopiesASecretIsMaskedAndAMadeUpValueIsNot(t *testing.T) {
	known, document := secret.NewSet(), json.RawMessage(`{"a":"standard"}`)
	known.Add("standard")
	step := withoutSecrets(check.Experiment{Steps: trial.Case{{Objects: []json.RawMessage{document}, Patches: []trial.Patch{{Patch: document}}}}}, nil, known).Steps[0]
	if string(step.Objects[0]) != string(document) || string(step.Patches[0].Patch) != `{"a":"(secret)"}` {
		t.Errorf("got %s", trialtest.JSON(step))
	}
}

func TestAReplayAsksForTheSecretsThatItCannotFind(t *testing.T) {
	path := FindingPath("out", saveSecretFinding(t).ID)
	expect := func(want string) {
		file := must(ReadFinding(path))
		if _, err := file.Load(project.Config{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	succeed(t, os.WriteFile("sample.yaml", []byte(strings.Replace(secretSample, "motto", "other", 1)), 0o644))
	expect("no longer has spec.users[0].motto; pass a file that does with --sample")
	succeed(t, os.Remove(project.ConfigName))
	expect("give env.API_TOKEN in seatrial.yaml")
}

func TestTheTraceMasksWhatALaterCaseShowsToBeSecret(t *testing.T) {
	out, known := t.TempDir(), secret.NewSet()
	trace := must(NewTrace(out))
	trace.Add(trial.Order{Case: trial.Case{{Verb: trial.Prod}}}, &trial.Recording{Steps: []trial.StepRecord{{Log: []string{"made wonderland"}}}})
	known.Add("wonderland")
	succeed(t, trace.Save(known.Mask))
	if text := string(must(os.ReadFile(filepath.Join(out, traceName)))); !strings.HasSuffix(text, "log made (secret)\n") {
		t.Errorf("got %s", text)
	}
}
