package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readOwn(t *testing.T, text string) (Config, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ConfigName), []byte("version: 1\n"+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ReadConfig(dir)
}

func TestWhatRunsInPodsIsKeptApart(t *testing.T) {
	config, err := readOwn(t, `images: {store: ./store.tar, proxy: example.com/proxy:1}
observers: [{name: a, command: [x]}, {name: b, command: [x], pods: {app: store}}, {name: c, command: [x], pods: role!=proxy}]`)
	outside, live := config.World()
	if err != nil || len(outside.Observers) != 1 || len(live.Observers) != 2 || live.Observers[0].Pods != "app=store" || live.Observers[1].Dir != "" {
		t.Errorf("got %+v, %+v and %v", outside, live, err)
	}
	if got := config.Images; got["store"] != filepath.Join(filepath.Dir(config.File), "store.tar") || got["proxy"] != "example.com/proxy:1" {
		t.Errorf("the images are %v", got)
	}
}

func TestAMistakeAboutLivePodsNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"data: {write: [a]}":                                  "line 2: data needs two commands",
		"data:\n  write: [a]\n  read: [echo, $(VALUE)]":       "line 4: read is given only $(KEY)",
		"data:\n  pods: {matchLabels: {app: store}}":          "line 3: pods needs labels",
		"images: {Not One: ./a.tar}":                          `line 2: under images: "Not One" is no reference`,
		"images: {store: }":                                   "line 2: under images: store needs a replacement",
		"observers: [{name: a, command: [b], pods: 'a=('}]":   "line 2: the observer a has no valid selector",
		"observers: [{name: a, command: [b], container: db}]": "line 2: the observer a names a container",
	} {
		if _, err := readOwn(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
