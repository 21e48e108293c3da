package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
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

// shareOf names what stays together in one shard. Coverage is kept by kind and field, so that is
// all that bears on one of its entries, even from several samples of a kind.
func shareOf(s *subject, rootOrCheck string) string {
	return s.Ref.GroupKind().String() + "\n" + rootOrCheck
}

// deal gives each share to the shard that has the least so far, the largest first. It reads
// only the pure plans, since those that come from traces may differ a little between shards.
func (s Shard) deal(subjects []*subject, checks []*check.Check) map[string]int {
	// The cases of such a check are few, and slow.
	const editsPerCheck = 20
	if s.Count == 0 {
		return nil
	}
	sizes := map[string]int{}
	for _, of := range subjects {
		for _, edit := range of.Plan.Edits {
			sizes[shareOf(of, edit.Root)]++
		}
		for _, chk := range checks {
			if chk.Scope == check.WholeResource {
				sizes[shareOf(of, chk.Name)] += editsPerCheck
			}
		}
	}
	largestFirst := func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) }
	dealt, loads := map[string]int{}, make([]int, min(s.Count, len(sizes)))
	for _, share := range slices.SortedFunc(maps.Keys(sizes), largestFirst) {
		least := slices.Index(loads, slices.Min(loads))
		dealt[share], loads[least] = least+1, loads[least]+sizes[share]
	}
	return dealt
}

// owns reports whether a case falls to this run's shard. What was not dealt goes by its hash.
func (r *Runner) owns(p *checkPlan, c check.Case) bool {
	shard := r.options.Shard
	if shard.Count == 0 {
		return true
	}
	share := shareOf(p.subject, cmp.Or(c.Root, p.check.Name))
	sum := sha256.Sum256([]byte(share))
	return cmp.Or(r.dealt[share], int(binary.BigEndian.Uint64(sum[:])%uint64(shard.Count))+1) == shard.Index
}

// leftToOthers are the fields that have cases, and none in this shard.
func (r *Runner) leftToOthers() map[fieldKey]bool {
	left := map[fieldKey]bool{}
	for _, p := range r.plans {
		for _, c := range p.cases {
			for _, name := range []string{c.Field, c.Root} {
				key := fieldKey{p.subject.Ref.Kind, name}
				soFar, known := left[key]
				left[key] = (soFar || !known) && !r.owns(p, c)
			}
		}
	}
	return left
}
