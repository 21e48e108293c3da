package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// checkOut writes the commit of a release to dir, and returns the release with
// that commit as its Ref and its paths in dir. It uses an index of its own, so
// the repository and its work tree stay as they are.
func checkOut(ctx context.Context, release ReleaseConfig, dir string) (ReleaseConfig, error) {
	top := cmp.Or(release.Operator, release.Install[0])
	for !isDir(top) { // it may be a file, or exist only in that commit
		top = filepath.Dir(top)
	}
	git := func(args ...string) (string, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args)...)
		cmd.Dir, cmd.Stderr = top, &stderr
		cmd.Env = append(cmd.Environ(), "GIT_INDEX_FILE="+dir+".index")
		output, err := cmd.Output()
		if err != nil && stderr.Len() > 0 {
			err = errors.New(strings.TrimSpace(stderr.String()))
		}
		return strings.TrimSpace(string(output)), err
	}
	up, err := git("rev-parse", "--show-cdup")
	if err != nil {
		return release, fmt.Errorf("reading %s needs git, and the operator %s in a repository: %w", release.Ref, DisplayPath(release.Operator), err)
	}
	top = filepath.Join(top, up)
	commit, err := git("rev-parse", "--verify", "--quiet", "--end-of-options", release.Ref+"^{commit}")
	if err != nil {
		return release, fmt.Errorf("the repository %s has no tag or commit %q; a shallow clone needs git fetch --tags", top, release.Ref)
	}
	if _, err = git("read-tree", commit); err == nil {
		_, err = git("checkout-index", "--all", "--prefix="+dir+"/")
	}
	if err != nil {
		return release, fmt.Errorf("checking out %s: %w", release.Ref, err)
	}

	var missing []string
	then := release.mapPaths(func(path string) string {
		relative, err := filepath.Rel(top, path)
		if err != nil || !filepath.IsLocal(relative) {
			return path
		}
		if _, err := os.Stat(filepath.Join(dir, relative)); err == nil {
			return filepath.Join(dir, relative)
		}
		if path == release.Operator || slices.Contains(release.Install, path) {
			missing = append(missing, relative)
		}
		return path // values and libraries need not be in git
	})
	if len(missing) > 0 {
		return release, fmt.Errorf("%s has no %s; name the source and the manifests that it has with --previous-operator and --previous-install, or under previous in %s",
			release.Ref, strings.Join(missing, " and no "), ConfigName)
	}
	then.Ref = commit
	return then, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
