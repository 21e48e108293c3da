package campaign

import (
	"slices"
	"strings"
	"testing"
)

func TestParseShard(t *testing.T) {
	if got, err := ParseShard("2/3"); got != (Shard{2, 3}) || err != nil {
		t.Errorf("got %v and %v", got, err)
	}
	for _, text := range []string{"0/3", "4/3", "1/0", "-1/3", "2", "1/2/3", "a/b", "/3"} {
		if _, err := ParseShard(text); err == nil || !strings.Contains(err.Error(), "from 1 to n") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAFieldsShardDoesNotDependOnTheOtherJobs(t *testing.T) {
	for index := 1; index <= 3; index++ {
		options := Options{Shard: Shard{index, 3}}
		tierIn := func(result *Result) Coverage {
			return result.Coverage[slices.IndexFunc(result.Coverage, func(c Coverage) bool { return c.Field == "spec.tier" })]
		}
		alone, among := tierIn(run(t, campaignOf(options, "tier"), correct)), tierIn(run(t, campaignOf(options, "a", "team", "tier"), correct))
		if alone != among || alone.Reach != Effect && alone.Reason != Elsewhere {
			t.Errorf("shard %d has %v alone, and %v among others", index, alone, among)
		}
	}
}
