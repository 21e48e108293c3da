package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/search"
)

// searchEdits bounds the edits of all variants of one sample. Like the plan's own bound, it is a count and not a time.
const searchEdits = 240

// searchVariants finds those of a sample, and plans their edits. A recording has them already.
func (r *Runner) searchVariants(ctx context.Context, of *subject) {
	if !r.hasClusters() || r.options.NoSearch {
		return
	}
	s := r.session(of, screening, "")
	variants, left := search.Variants(s.env(ctx, nil), s.env(urgently(ctx), nil).Survey), searchEdits
	for i, v := range variants {
		// The first of each sort has the most switches, and so gets a double share.
		shares := len(variants) - i
		most := left / shares
		if i == 0 || v.IsShape != variants[i-1].IsShape {
			most = left * 2 / (shares + 1)
		}
		// A webhook may have mended what the schema alone rejects.
		if ctx.Err() == nil && v.PlanBeyond(of.sample.Schema, of.Sample, of.Plan, of.planOptions, most) == nil {
			of.variants, left = append(of.variants, v), left-len(v.Plan.Edits)
		}
	}
}

// planLater returns the cases that each of a sample's plans gains from [check.Check.PlanLater], and from the variants.
func (r *Runner) planLater(ctx context.Context, of *subject, plans []*checkPlan) []addition {
	additions := make([]addition, len(plans))
	var planning sync.WaitGroup
	for i, p := range plans {
		additions[i].plan = p
		planning.Go(func() {
			if later := p.check.PlanLater; later != nil && check.IsUsable(of.Baseline) {
				additions[i].cases = later(r.session(of, screening, "").env(ctx, nil))
			}
			for _, v := range of.variants {
				additions[i].cases = append(additions[i].cases, r.casesFrom(urgently(ctx), p, v)...)
			}
		})
	}
	planning.Wait()
	return additions
}

func (r *Runner) casesFrom(ctx context.Context, p *checkPlan, v plan.Variant) []check.Case {
	if p.check.Plan == nil || !v.IsShape && p.check.Scope != check.EachField {
		return nil
	}
	start := field.Encode(v.Resource)
	env := r.session(p.subject, screening, "").env(ctx, start)
	if !check.IsUsable(env.Baseline) {
		return nil
	}
	if env.Plan = v.Plan; v.IsShape {
		env.Inherited = p.subject.Children
	}
	cases, _ := p.check.Plan(env)
	cases = slices.Clone(cases)
	for i := range cases {
		cases[i].Start = start
	}
	return cases
}
