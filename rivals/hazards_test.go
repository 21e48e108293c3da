package rivals

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
	"github.com/seatrial/seatrial/kit/stable"
)

const manual = "../docs/kit.md"

var update = flag.Bool("update", false, "write the measured tables into "+manual)

func TestMain(m *testing.M) { testcluster.Main(m) }

// A table is a line of headings, and a line for each hazard.
type table [][]string

func (t table) String() string {
	lines := []string{strings.Join(t[0], " | "), strings.Repeat("--- | ", len(t[0])-1) + "---"}
	for _, row := range t[1:] {
		lines = append(lines, strings.Join(row, " | "))
	}
	return "| " + strings.Join(lines, " |\n| ") + " |\n"
}

// check compares the table with the one that the manual publishes.
func (t table) check(test *testing.T, name string) {
	text, err := os.ReadFile(manual)
	testcluster.Must(test, err)
	start, end := "<!-- measured: "+name+" -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(string(text), start)
	published, after, found := strings.Cut(rest, end)
	switch diff := cmp.Diff(published, t.String()); {
	case !found:
		test.Fatalf("%s has no place for %s", manual, name)
	case *update:
		testcluster.Must(test, os.WriteFile(manual, []byte(before+start+t.String()+end+after), 0o644))
	case diff != "":
		test.Errorf("-published +measured (-update rewrites it):\n%s", diff)
	}
}

func TestChildren(t *testing.T) {
	rows := hazard.Rows()
	results := table{{"Promise"}}
	for _, row := range rows {
		results = append(results, []string{row.Name})
	}
	totals := []string{fmt.Sprintf("**Kept, of %d**", len(rows))}
	for _, library := range []hazard.Library{kit, assigning, merging, plainApply, flux} {
		subject, kept := hazard.Start(t, library), 0
		results[0] = append(results[0], library.Name)
		for i, row := range rows {
			cell := "**no**"
			if err := row.Run(t, subject); err != nil {
				t.Logf("%s: %s: %v", library.Name, row.Name, err)
			} else {
				cell, kept = "yes", kept+1
			}
			results[i+1] = append(results[i+1], cell)
		}
		totals = append(totals, fmt.Sprint(kept))
		subject.Process.Stop()
	}
	append(results, totals).check(t, "children")
}

func TestRollouts(t *testing.T) {
	results := table{{"Object", "Rolled out", "kit", "kstatus"}}
	for _, row := range hazard.Rollouts(t) {
		cell := func(verdict string, rolledOut, failed bool) string {
			if rolledOut != row.Stable || failed {
				return "**" + verdict + "**"
			}
			return verdict
		}
		ours, theirs := stable.Of(row.Object).State, "error"
		if result, err := status.Compute(row.Object); err == nil {
			theirs = result.Status.String()
		}
		results = append(results, []string{
			row.Name, map[bool]string{true: "yes", false: "no"}[row.Stable],
			cell(string(ours), ours == stable.Stable, ours == stable.Failed),
			cell(theirs, theirs == status.CurrentStatus.String(), theirs == status.FailedStatus.String()),
		})
	}
	results.check(t, "rollouts")
}
