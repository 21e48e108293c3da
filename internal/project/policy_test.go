package project

import (
	"strings"
	"testing"
)

func TestAPolicyNeedsItsReasons(t *testing.T) {
	for policy, want := range map[string]string{
		"skip:\n  drift:\n":                 "line 6: drift under skip has no reason",
		"accept:\n  update-1a2b3c4d: ' '\n": "line 6: update-1a2b3c4d under accept has no reason",
		"skip: {drift: ''}\n":               "drift under skip has no reason",
	} {
		if _, err := load(t, files{ConfigName: config + policy}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", policy, err, want)
		}
	}
}

func TestAPolicyIsRead(t *testing.T) {
	if _, err := load(t, files{ConfigName: config + "skip: {drift: by design}\naccept: {update-1a2b3c4d: known}\n"}); err != nil {
		t.Fatal(err)
	}
	if got := must(ReadConfig(".")).Policy; got.Skip["drift"] != "by design" || got.Accept["update-1a2b3c4d"] != "known" {
		t.Errorf("got %+v", got)
	}
}
