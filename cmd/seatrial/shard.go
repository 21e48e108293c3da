package main

import (
	"errors"
	"runtime/debug"
	"slices"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/runner"
)

func (f *runFlags) parseShard() (err error) {
	if f.shard == "" {
		return nil
	}
	if err := f.suitShard(); err != nil {
		return err
	}
	f.options.Shard, err = runner.ParseShard(f.shard)
	return err
}

func (g *gateFlags) suitShard() error {
	if g.updateBaseline || g.minCoverage > 0 {
		return errors.New("--update-baseline and --min-coverage need the whole run, and a shard is a part; give them to seatrial merge")
	}
	return nil
}

// shardOf is nil for a whole run.
func (f *runFlags) shardOf(p *project.Project, policy project.Policy) *finding.Shard {
	if f.shard == "" {
		return nil
	}
	var checks []string
	for _, c := range f.options.Checks {
		checks = append(checks, c.Name)
	}
	inputs := p.Digests()
	for name, input := range map[string]any{
		"skip or accept": policy, "the checks": checks, "--seed": f.options.Cases.Seed, "--deep": f.options.Cases.Deep,
		"--no-search": f.options.NoSearch, "--since": f.since, "--quiet": f.options.Quiet, "--focus": slices.Sorted(slices.Values(f.options.Cases.Focus)),
	} {
		inputs[name] = project.Digest(input)
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		inputs["the version of seatrial"] = info.Main.Version
	}
	return &finding.Shard{Index: f.options.Shard.Index, Count: f.options.Shard.Count, Inputs: inputs, Accept: policy.Accept, Out: f.out}
}
