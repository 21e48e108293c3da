package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/trial"
)

func (f *runFlags) parseShard() (err error) {
	if f.shard == "" {
		return nil
	}
	if f.updateBaseline || f.gate.MinCoverage > 0 {
		return errors.New("--update-baseline and --min-coverage need the whole run, and --shard is a part; give them to seatrial merge")
	}
	f.options.Shard, err = campaign.ParseShard(f.shard)
	return err
}

// shardOf is nil for a whole run. No path goes into the digests, since each machine has its own checkout.
func (f *runFlags) shardOf(p *project.Project, policy project.Policy) *report.Shard {
	if f.shard == "" {
		return nil
	}
	var checks []string
	for _, c := range f.options.Checks {
		checks = append(checks, c.Name)
	}
	var samples []json.RawMessage
	for _, sample := range p.Samples {
		encoded, _ := json.Marshal(sample.Object) // it was read as JSON
		samples = slices.Concat(samples, sample.Before, []json.RawMessage{encoded}, sample.After)
	}
	inputs := map[string]string{
		"the operator": source.Digest(p.Config.Operator), "the manifests, args or env": releaseDigest(p.Current),
		"the samples": digest(withoutSecrets(samples)), "skip or accept": digest(policy), "the checks": digest(checks),
		"--seed": digest(f.options.Cases.Seed), "--deep": digest(f.options.Cases.Deep), "--quiet": digest(f.options.Quiet),
		"--focus": digest(slices.Sorted(slices.Values(f.options.Cases.Focus))),
	}
	if p.Previous != nil {
		inputs["the previous release"] = digest([]string{source.Digest(p.Config.Previous.Operator), releaseDigest(*p.Previous)})
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		inputs["the version of seatrial"] = info.Main.Version
	}
	return &report.Shard{Index: f.options.Shard.Index, Count: f.options.Shard.Count, Inputs: inputs, Accept: policy.Accept, Out: f.out}
}

func releaseDigest(r trial.Release) string {
	return digest([]string{digest(withoutSecrets(r.Manifests)), digest(r.Args), digest(r.Env)})
}

var caBundle = regexp.MustCompile(`"caBundle":"[^"]*"`)

// withoutSecrets leaves out what a chart makes anew each time that it is rendered.
func withoutSecrets(objects []json.RawMessage) (rest []string) {
	for _, object := range objects {
		var header struct{ Kind string }
		if json.Unmarshal(object, &header) != nil || header.Kind != "Secret" {
			rest = append(rest, caBundle.ReplaceAllString(string(object), ""))
		}
	}
	return rest
}

func digest[T any](data T) string {
	encoded, _ := json.Marshal(data) // plain data always encodes
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:8])
}
