package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/since"
	"github.com/seatrial/seatrial/internal/source"
)

// selectSince sets the cases that --since keeps, and returns a note that says which.
func (f *runFlags) selectSince(ctx context.Context, p *project.Project) (notes []string, _ error) {
	if f.since == "" {
		return nil, nil
	}
	if p.Config.OperatorImage != "" {
		return nil, errors.New("--since needs the operator's Go source; give --operator in place of its image")
	}
	changes, err := since.ChangesSince(ctx, p.Config.Operator, f.since)
	if err != nil {
		return nil, fmt.Errorf("--since %s: %w", f.since, err)
	}
	if f.options.Since, err = since.Select(ctx, f.out, inputsBesideCode(p), changes); err != nil {
		return []string{fmt.Sprintf("--since left out no case, since %s.", err)}, nil
	}
	return []string{fmt.Sprintf("Changed since %s: %s.", f.since, strings.Join(f.options.Since.Functions, ", "))}, nil
}

// saveCodeMap is for a later run's --since. One that left cases out keeps the map that there is.
func (f *runFlags) saveCodeMap(ctx context.Context, p *project.Project, r *runner.Runner) error {
	m := r.Reach()
	if m == nil {
		return nil
	}
	m.Commit, m.Inputs = since.Head(ctx, p.Config.Operator), inputsBesideCode(p)
	return m.Save(f.out)
}

func inputsBesideCode(p *project.Project) map[string]string {
	inputs := p.Digests()
	delete(inputs, project.OperatorInput)
	inputs["buildFlags"], inputs["files"] = project.Digest(p.Config.BuildFlags), source.FilesDigest(p.Config.Files)
	return inputs
}
