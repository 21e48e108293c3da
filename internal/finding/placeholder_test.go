package finding

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const (
	openCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}]}}`
	secretSample = "apiVersion: example.com/v1\nkind: Store\nmetadata: {name: shop}\n" +
		"spec: {password: CANARYone, users: [{motto: CANARY two}], pin: 8675309, title: ordinary, big: 9007199254740993}\n"
)

// saveSecretFinding saves a finding in out, of a run that has put some of the sample's fields in a Secret.
func saveSecretFinding(t *testing.T) Symptom {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		project.ConfigName: "version: 1\ninstall: [crd.yaml]\noperator: manager\nsamples: [sample.yaml]\nenv: {API_TOKEN: CANARYthree}\n",
		"crd.yaml":         openCRD, "sample.yaml": secretSample,
	} {
		succeed(t, os.WriteFile(name, []byte(content), 0o644))
	}
	p := must(project.Load(must(project.ReadConfig("."))))
	p.Secrets().Add("say CANARY two", "8675309")
	sample := tracetest.JSON(p.Samples[0].Object)
	moved := tracetest.JSON(field.With(p.Samples[0].Object, field.Keys("spec", "title"), "CANARYone"))
	s := Symptom{ID: "value-1a2b3c4d", Check: "value", Replay: Replay{Sample: p.Samples[0].Ref, Case: check.Case{
		Probe: &check.Probe{Path: field.Keys("spec", "title"), Marked: sample},
		Steps: scenario.Scenario{{Verb: scenario.Apply, Objects: []json.RawMessage{sample}}, {Verb: scenario.Apply, Objects: []json.RawMessage{moved}}},
	}}}
	saveFile(t, "out", OriginOf(p).Files(s)[0])
	return s
}

func TestAFindingFileHasNoSecretAndReplaysWholeAlsoAfterAMerge(t *testing.T) {
	s := saveSecretFinding(t)
	succeed(t, errors.Join(os.MkdirAll("far/shards", 0o755), os.Rename("out", "far/shards/1")))
	saveFile(t, "merged/deeper", must(Part{&Report{Shard: &Shard{Out: "out"}}, "far/shards/1"}.file(s.ID)))
	path := FilePath("merged/deeper", s.ID)
	if text := string(must(os.ReadFile(path))); strings.Contains(text, "CANARY") || strings.Contains(text, "8675309") || !strings.Contains(text, "title: ordinary") {
		t.Errorf("the file is\n%s", text)
	}
	file := must(ReadFile(path))
	p := must(file.Load(project.Config{}, nil))
	if got, want := string(tracetest.JSON(file.Case)), string(tracetest.JSON(s.Replay.Case)); got != want || p.Current.Env["API_TOKEN"] != "CANARYthree" {
		t.Errorf("the env is %s, and the steps are\n%s, want\n%s", p.Current.Env, got, want)
	}
	if p.Secrets().Mask("CANARY two") != secret.Masked {
		t.Error("the replay does not know what the run had learned")
	}
}

func TestAHandEditThatCopiesASecretIsMaskedAndAMadeUpValueIsNot(t *testing.T) {
	known, document := secret.NewSet(), json.RawMessage(`{"a":"standard"}`)
	known.Add("standard")
	step := withoutSecrets(check.Case{Steps: scenario.Scenario{{Objects: []json.RawMessage{document}, Patches: []scenario.Patch{{Patch: document}}}}}, nil, known).Steps[0]
	if string(step.Objects[0]) != string(document) || string(step.Patches[0].Patch) != `{"a":"(secret)"}` {
		t.Errorf("got %s", tracetest.JSON(step))
	}
}

func TestAReplayAsksForTheSecretsThatItCannotFind(t *testing.T) {
	path := FilePath("out", saveSecretFinding(t).ID)
	expect := func(want string) {
		file := must(ReadFile(path))
		if _, err := file.Load(project.Config{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	succeed(t, os.WriteFile("sample.yaml", []byte(strings.Replace(secretSample, "motto", "other", 1)), 0o644))
	expect("no longer has spec.users[0].motto; pass a file that does with --sample")
	succeed(t, os.Remove(project.ConfigName))
	expect("give env.API_TOKEN in seatrial.yaml")
}
