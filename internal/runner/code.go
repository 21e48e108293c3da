package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/since"
	"github.com/seatrial/seatrial/internal/trace"
)

// reach is how much of the operator's own code a run has seen. Its Map is nil unless seatrial built the operator.
type reach struct {
	*gocover.Map
	mu sync.Mutex
	// blocks has those of any trace, and atStart the functions that a process runs before it has a resource.
	blocks  []bool
	atStart since.Functions
}

// SetCode says what the blocks in the traces are. It must come before [Runner.Run].
func (r *Runner) SetCode(code *gocover.Map) {
	if code != nil {
		r.code.Map, r.code.blocks = code, make([]bool, len(code.Blocks))
	}
}

// known leaves out what a damaged recording may have.
func (r *reach) known(blocks []int) []int {
	if len(blocks) == 0 || slices.Min(blocks) < 0 || slices.Max(blocks) >= len(r.blocks) {
		return nil
	}
	return blocks
}

func (r *reach) add(t *trace.Trace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range t.Steps {
		for _, block := range r.known(step.Reached) {
			r.blocks[block] = true
		}
		for _, block := range r.known(step.ReachedAtStart) {
			r.blocks[block] = true
			r.atStart.Add(r.Blocks[block].Function)
		}
	}
}

func (r *reach) blocksIn(steps ...trace.Step) sets.Set[int] {
	blocks := sets.New[int]()
	for _, step := range steps {
		blocks.Insert(r.known(step.Reached)...)
	}
	return blocks
}

func (r *reach) functionsIn(steps ...trace.Step) (functions since.Functions) {
	for _, step := range steps {
		for _, block := range r.known(step.Reached) {
			functions.Add(r.Blocks[block].Function)
		}
	}
	return functions
}

// pointsOf returns where the operator's way for an edit parts from its way for a create. A create makes every
// child, so a control deletes only the one that is wrong, to see which of those places is about that one.
func (r *reach) pointsOf(env check.Env, c check.Case, attempt *check.Attempt) (points []finding.CodePoint) {
	const most = 3
	if r.Map == nil || !c.IsEdit() || attempt == nil || attempt.Fresh == nil || attempt.Shortfall != check.NotDone || len(attempt.Differences) == 0 {
		return nil
	}
	edit := attempt.Trace.From(attempt.From)
	blocks := r.blocksIn(attempt.Fresh.Steps[0]).Difference(r.blocksIn(edit...))
	remove := scenario.Step{Verb: scenario.Tamper, Removes: []scenario.Ref{attempt.Differences[0].Ref}}
	remade := env.Survey(scenario.Create(c.Steps.LastResource()).Then(remove, env.Reconcile()))[0]
	blocks = blocks.Intersection(r.blocksIn(remade.From(1)...))

	entered, seen := r.functionsIn(edit...), map[int]bool{}
	rank := func(block int) int { // the ways part in a function that both have entered
		if entered.Has(r.Blocks[block].Function) {
			return 0
		}
		return 1
	}
	inOrder := slices.SortedStableFunc(slices.Values(sets.List(blocks)), func(a, b int) int {
		return cmp.Compare(rank(a), rank(b))
	})
	for _, i := range inOrder {
		if block := r.Blocks[i]; !seen[block.Function] && len(block.Lines) > 0 && len(points) < most {
			f := r.Functions[block.Function]
			seen[block.Function], points = true, append(points, finding.PointIn(f, block.Lines[0]))
		}
	}
	return points
}

// codeFiles reads the source of the files that were reached, which only the run itself is sure to find as it was built.
func (r *Runner) codeFiles() []finding.CodeFile {
	files := finding.CodeOf(r.code.Map, r.code.blocks)
	for i, file := range files {
		if !r.hasClusters() || file.Reached.IsEmpty() {
			continue
		}
		if text, err := os.ReadFile(filepath.Join(r.code.Root, file.Path)); err == nil {
			files[i].Source = r.secrets.MaskAll(strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"))
		}
	}
	return files
}

// Reach is what each case of a whole run has reached, for a later one's --since. It is nil if this run cannot say.
func (r *Runner) Reach() *since.Map {
	if r.code.Map == nil || r.stopped != "" || r.lost.Load() != nil || r.options.Shard.Count > 0 || len(r.options.Cases.Focus) > 0 {
		return nil
	}
	m := since.NewMap(r.code.Map, r.code.atStart)
	for _, t := range r.tasks() {
		m.Add(string(t.job.id), t.functions)
	}
	return m
}

// isUnaffected reports whether [Options.Since] leaves a case out.
func (r *Runner) isUnaffected(j *job) bool {
	if r.options.Since == nil || r.options.Since.Has(string(j.id)) {
		return false
	}
	r.unaffected.Add(1)
	return true
}

func (r *Runner) leftOutBySince() string {
	if n := r.unaffected.Load(); n > 0 {
		return fmt.Sprintf("--since left out %d that reach none of the changed code", n)
	}
	return ""
}
