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

func TestShardsAreEvenAndShareNoField(t *testing.T) {
	fields := []string{"a", "b", "c", "d", "e", "team", "tier"}
	tried := map[string]int{}
	for index := 1; index <= 3; index++ {
		result := run(t, runnerOf(runner.Options{Shard: runner.Shard{Index: index, Count: 3}}, fields...), correct)
		own := slices.DeleteFunc(result.Coverage, func(c finding.Coverage) bool { return c.Reason == finding.OtherShard })
		if len(own) != 3 {
			t.Errorf("shard %d has %v, want a third of the spec's fields, the labels and the annotations", index, own)
		}
		for _, c := range own {
			tried[c.Field]++
		}
	}
	for _, name := range fields {
		if tried["spec."+name] != 1 {
			t.Errorf("%d shards have spec.%s", tried["spec."+name], name)
		}
	}
}
