package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
)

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

// owns goes by what a case is about and not by its place, since checks that plan from traces may
// give each shard a slightly different list. Coverage is kept by kind and field, so all that bears
// on one of its entries stays together, even from several samples of a kind.
func (s Shard) owns(p *checkPlan, c check.Case) bool {
	if s.Count == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(p.subject.Ref.GroupKind().String() + "\n" + cmp.Or(c.Root, p.check.Name)))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index-1)
}

// leftToOthers are the fields that have cases, and none in this shard.
func (s Shard) leftToOthers(plans []*checkPlan) map[fieldKey]bool {
	left := map[fieldKey]bool{}
	for _, p := range plans {
		for _, c := range p.cases {
			for _, name := range []string{c.Field, c.Root} {
				key := fieldKey{p.subject.Ref.Kind, name}
				soFar, known := left[key]
				left[key] = (soFar || !known) && !s.owns(p, c)
			}
		}
	}
	return left
}
