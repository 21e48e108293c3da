package project

import (
	"maps"
	"strings"
	"testing"
)

func TestDigestsTellInWhatProjectsDiffer(t *testing.T) {
	script := strings.Replace(config, "operator: manager", "command: [ruby, main.rb]", 1)
	crd, _, _ := strings.Cut(install, "---")
	kiosk := strings.NewReplacer("Store", "Kiosk", "store", "kiosk")
	base := files{
		ConfigName: script + "crds: [stores.example.com]\n", "main.rb": "one",
		"install.yaml": install + "---\n" + kiosk.Replace(crd), "sample.yaml": shop + "---\n" + kiosk.Replace(shop),
	}
	digests := func(changed files) map[string]string {
		all := maps.Clone(base)
		maps.Copy(all, changed)
		return must(load(t, all)).Digests()
	}
	want := digests(nil)
	for _, test := range []struct {
		changed files
		differs string
	}{
		{files{"out/report.json": "{}", "out/findings/update-1a2b3c4d.yaml": "a", "shard.log": "a", "__pycache__/a": "a", "env/pyvenv.cfg": "a"}, ""},
		{files{"main.rb": "two"}, "the operator"},
		{files{"lib/_helper.rb": "new"}, "the operator"},
		{files{ConfigName: strings.Replace(base[ConfigName], "main.rb", "main.rb, -v", 1)}, "the operator"},
		{files{ConfigName: kiosk.Replace(base[ConfigName])}, "the samples"},
		{files{ConfigName: base[ConfigName] + "container: proxy\n"}, "the manifests, args or env"},
	} {
		got := digests(test.changed)
		if test.differs == "" && !maps.Equal(got, want) || test.differs != "" && got[test.differs] == want[test.differs] {
			t.Errorf("%v should change %q: got %v from %v", test.changed, test.differs, got, want)
		}
	}
	p := must(load(t, base))
	if p.Emulated = "1.1"; maps.Equal(p.Digests(), want) {
		t.Error("the version of Kubernetes makes no difference")
	}
}

func TestDigestsTellPreviousCommitsApart(t *testing.T) {
	must(load(t, files{"manager/main.go": "package main"}))
	git(t, "init")
	git(t, "add", ".")
	git(t, "commit", "-m", "first")
	write(t, files{"manager/main.go": "package main // mended"})
	git(t, "commit", "-am", "second")
	from := func(ref string) string {
		return must(Load(must(ReadConfig(".")).Overridden(Config{Previous: &ReleaseConfig{Ref: ref}}))).Digests()["the previous release"]
	}
	if from("HEAD") == from("HEAD~") || from("HEAD") != from(git(t, "rev-parse", "HEAD")) {
		t.Error("the digest does not follow the commit")
	}
}
