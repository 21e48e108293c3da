package runner

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestACaseOfAVariantKeepsOnlyTheSwitchesThatItNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := field.Object{"spec": map[string]any{"size": "small"}}
		pathOf := func(i int) field.Path { return field.Keys("spec", fmt.Sprint("switch", i)) }
		variant, switches := sample, rapid.IntRange(4, 50).Draw(t, "switches")
		for i := range switches {
			variant = field.With(variant, pathOf(i), true)
		}
		drawn := rapid.SliceOfNDistinct(rapid.IntRange(0, switches-1), 2, 4, rapid.ID).Draw(t, "either of two, and all of the others")
		shows := func(c check.Case) bool {
			isOff := func(i int) bool {
				_, isOn := field.Get(c.Steps.Resources()[1], pathOf(i))
				return !isOn
			}
			return (!isOff(drawn[0]) || !isOff(drawn[1])) && !slices.ContainsFunc(drawn[2:], isOff)
		}
		c := check.Case{Start: field.Encode(variant), Steps: scenario.Edit(variant, field.With(variant, field.Keys("spec", "size"), "large"))}

		shrunk := withoutIdleSwitches(sample, c, shows)

		if on := field.Changes(sample, field.Decode(shrunk.Start)); !shows(shrunk) || len(on) != len(drawn)-1 {
			t.Fatalf("it keeps %v", on)
		}
	})
}
