package runner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
)

func TestParseShard(t *testing.T) {
	if got, err := runner.ParseShard("2/3"); got != (runner.Shard{Index: 2, Count: 3}) || err != nil {
		t.Errorf("got %v and %v", got, err)
	}
	for _, text := range []string{"0/3", "4/3", "1/0", "-1/3", "2", "1/2/3", "a/b", "/3"} {
		if _, err := runner.ParseShard(text); err == nil || !strings.Contains(err.Error(), "from 1 to n") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAFieldsShardDoesNotDependOnTheOtherJobs(t *testing.T) {
	for index := 1; index <= 3; index++ {
		options := runner.Options{Shard: runner.Shard{Index: index, Count: 3}}
		tierIn := func(result *finding.Result) finding.Coverage {
			return result.Coverage[slices.IndexFunc(result.Coverage, func(c finding.Coverage) bool { return c.Field == "spec.tier" })]
		}
		alone, among := tierIn(run(t, runnerOf(options, "tier"), correct)), tierIn(run(t, runnerOf(options, "a", "team", "tier"), correct))
		if alone != among || alone.Outcome != finding.Effect && alone.Reason != finding.OtherShard {
			t.Errorf("shard %d has %v alone, and %v among others", index, alone, among)
		}
	}
}
