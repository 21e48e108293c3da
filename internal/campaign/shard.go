package campaign

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// Elsewhere is why a shard has not tried a field that another one tries.
const Elsewhere = "it falls to another shard"

// A Shard is one of Count parts of a run, counted from 1. The zero Shard is the whole run.
type Shard struct{ Index, Count int }

// ParseShard reads i/n.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(before)
	count, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || index < 1 || index > count {
		return Shard{}, fmt.Errorf("--shard is i/n with i from 1 to n, such as 2/3, and not %q", text)
	}
	return Shard{index, count}, nil
}

// owns goes by what a job is about and not by its place, since checks that plan from recordings may
// give each shard a slightly different list. Coverage is kept by kind and field, so all that bears
// on one of its entries stays together, even from several samples of a kind.
func (s Shard) owns(j *job) bool {
	if s.Count == 0 {
		return true
	}
	digest := sha256.Sum256([]byte(j.subject.Ref.GroupKind().String() + "\n" + cmp.Or(j.experiments[0].Root, j.checks[0].Name)))
	return binary.BigEndian.Uint64(digest[:])%uint64(s.Count) == uint64(s.Index-1)
}

// noteOthers notes in the plans which fields the shard leaves to others.
func (s Shard) noteOthers(jobs []*job) {
	type subjectField struct {
		subject *subject
		name    string
	}
	owned := map[subjectField]bool{}
	for _, j := range jobs {
		for _, name := range []string{j.experiments[0].Field, j.experiments[0].Root} {
			key := subjectField{j.subject, name}
			owned[key] = owned[key] || s.owns(j)
		}
	}
	for key, isOwn := range owned {
		for i, f := range key.subject.Plan.Fields {
			if !isOwn && f.Name == key.name {
				key.subject.Plan.Fields[i].Untried = cmp.Or(f.Untried, Elsewhere)
			}
		}
	}
}
