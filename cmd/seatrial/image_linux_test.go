package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/image/imagetest"
)

// withLibraries returns the entries for an executable, and for the shared libraries that it needs.
func withLibraries(t testing.TB, name, executable string) imagetest.Layer {
	entries := imagetest.Layer{name + " = " + read(t, executable)}
	needed, _ := exec.Command("ldd", executable).Output() // it fails for a static one
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(needed), -1) {
		entries = append(entries, library+" = "+read(t, library))
	}
	return entries
}

// flawedImage begins with a script, which needs the image's variable, its working directory and a file system that is new.
func flawedImage(t *testing.T, flag string) v1.Image {
	const script = "#!/bin/sh\n[ -e /started ] && exit 9\n: > /started\nexec ./flawed $FLAG \"$@\"\n"
	return imagetest.New(t, v1.Config{WorkingDir: "/app", Env: []string{"FLAG=" + flag}},
		append(withLibraries(t, "bin/sh", "/bin/sh"), "run/", "var/run -> /run"),
		append(withLibraries(t, "app/flawed", built(t, filepath.Join(examples, "flawed"))), "opt/bin/start = "+script, "manager -> /opt/bin/start"),
	)
}

func TestAnOperatorIsTestedFromItsImage(t *testing.T) {
	t.Parallel()
	if !canIsolate() {
		t.Skip("an image needs user namespaces")
	}
	reference, dockerConfig := imagetest.Push(t, flawedImage(t, "--bug=changed-selector"))
	dir, cache := t.TempDir(), t.TempDir()
	previous, err := layout.Write(filepath.Join(dir, "previous"), empty.Index)
	must(t, err)
	must(t, previous.AppendImage(flawedImage(t, "--previous")))
	config := flawedConfig(t)
	config.Previous = nil
	writeConfig(t, dir, config)
	command := func(args ...string) *command {
		c := seatrial(t, dir, args...)
		c.Env = append(c.Env, "DOCKER_CONFIG="+dockerConfig, "XDG_CACHE_HOME="+cache)
		return c
	}

	run := command("run", "--operator-image", reference, "--previous-operator-image", "./previous", "--checks", "upgrade", "--no-search", "--workers", "2")
	found := run.expect(exitFindings, "unpacking layer 2 of 2", "spec.selector").report().Findings[0]
	command("replay", finding.FilePath("seatrial-out", found.ID), "--workers", "2").expect(exitFindings, found.ID)
	command("run", "--operator-image", reference+"0").expect(exitCouldNotTest, "check its name and tag")
	command("run", "--operator-image", "./previous").withoutUserNamespaces().expect(exitCouldNotTest, "an image needs Linux with user namespaces")
}
