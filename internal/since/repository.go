package since

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/seatrial/seatrial/internal/source"
)

// A repository is the top of a work tree.
type repository string

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = string(r), &stderr
	output, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return string(output), err
}

func (r repository) commit(ctx context.Context, ref string) (string, error) {
	if _, err := r.git(ctx, "rev-parse", "--git-dir"); err != nil {
		return "", fmt.Errorf("it needs git, and the operator's source in a repository: %w", err)
	}
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository %s has no branch, tag or commit %q; a shallow clone needs git fetch", r, ref)
	}
	return strings.TrimSpace(commit), nil
}

// Head is the commit that is checked out around a path, or "" outside a repository.
func Head(ctx context.Context, within string) string {
	commit, _ := repository(source.Top(within)).commit(ctx, "HEAD")
	return commit
}
