package project

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// commandProgram finds a command's executable as a shell in its folder would.
func commandProgram(release ReleaseConfig) (protocol.Program, error) {
	if !isDir(release.Operator) {
		return protocol.Program{}, fmt.Errorf("the operator %s is not a folder: with a command, operator is where that runs", DisplayPath(release.Operator))
	}
	name := release.Command[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(release.Operator, name)
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return protocol.Program{}, fmt.Errorf("the command in %s cannot run; install %s, or give its path: %w", ConfigName, release.Command[0], err)
	}
	target, err := filepath.EvalSymlinks(found)
	if err != nil {
		return protocol.Program{}, err
	}
	return protocol.Program{
		Executable: found, Words: release.Command[1:], Dir: release.Operator,
		Files: slices.Concat([]string{release.Operator}, release.Files, installationOf(found), installationOf(target)),
	}, nil
}

// installationOf is what an interpreter needs to run. It is not the whole
// folder above bin, which may be a home or hold a package manager's tokens.
func installationOf(executable string) []string {
	dir := filepath.Dir(executable)
	prefix := filepath.Dir(dir)
	paths := []string{executable}
	if !slices.Contains([]string{"bin", "shims"}, filepath.Base(dir)) || prefix == "/" || prefix == "/usr" {
		return paths
	}
	for _, name := range []string{
		"bin", "lib", "lib64", "libexec", "conf", "pyvenv.cfg",
		"shims", "version", "versions", "installs", "plugins", // of pyenv and similar tools
	} {
		if _, err := os.Stat(filepath.Join(prefix, name)); err == nil {
			paths = append(paths, filepath.Join(prefix, name))
		}
	}
	return paths
}
