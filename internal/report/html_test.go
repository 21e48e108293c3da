package report

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// inEachReader hands over the page as a parser sees it, and as Chromium does once it has
// loaded it. .ci/full insists on Chromium; other runs use it if it is on the PATH.
func inEachReader(t *testing.T, r *finding.Report, examine func(*testing.T, *html.Node)) {
	dir := t.TempDir()
	succeed(t, Write(r, dir))
	path := filepath.Join(dir, htmlName)
	t.Run("parser", func(t *testing.T) { examine(t, must(html.Parse(bytes.NewReader(must(os.ReadFile(path)))))) })
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("SEATRIAL_FULL") == "" {
		t.Log("chromium is not on the PATH, so only the parser reads the page")
		return
	}
	t.Run("chromium", func(t *testing.T) {
		args := []string{
			"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
			"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + path,
		}
		if os.Geteuid() == 0 { // it does not start otherwise
			args = append(args, "--no-sandbox")
		}
		var complaints bytes.Buffer
		browser := exec.CommandContext(t.Context(), "chromium", args...)
		browser.Stderr = &complaints
		dom, err := browser.Output()
		if err != nil {
			t.Fatalf("chromium: %v\n%s", err, &complaints)
		}
		examine(t, must(html.Parse(bytes.NewReader(dom))))
	})
}

// textsOf returns the text of each element that has this name or class.
func textsOf(page *html.Node, name string) (texts []string) {
	for node := range page.Descendants() {
		hasClass := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "class" && slices.Contains(strings.Fields(a.Val), name) })
		if node.Type != html.ElementNode || node.Data != name && !hasClass {
			continue
		}
		var text strings.Builder
		for inner := range node.Descendants() {
			if inner.Type == html.TextNode {
				text.WriteString(inner.Data + " ")
			}
		}
		texts = append(texts, strings.Join(strings.Fields(text.String()), " "))
	}
	return texts
}

func TestThePageShowsDiffsTimelineAndSchema(t *testing.T) {
	r := example()
	r.Findings[0].Objects = append(r.Findings[0].Objects, finding.Object{Want: "tick=20\nsync=5", Got: "tick=10\nsync=5"})
	steps := scenario.Scenario{{Verb: scenario.Apply}}
	r.Findings[0].Timeline = finding.Timeline(steps, steps, &trace.Trace{Steps: []trace.Step{{Took: time.Second, Requests: append(
		[]trace.Request{{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "status", Name: "web", Code: 409, Error: "conflict", At: time.Second / 4},
			{Verb: "get", Resource: "services", Name: "web", Code: 404}},
		make([]trace.Request, 200)...,
	)}}})
	inEachReader(t, r, func(t *testing.T, page *html.Node) {
		for name, want := range map[string]string{
			"h1": "seatrial: 1 error, 0 warnings", "sides": `"gold" (absent)`, "mark": "2", "ol": "create the sample",
			"failed": "250 ms update deployments.apps/status web 409 conflict", "td": "and 2 more",
			"idle": "0 ms get services web 404", "faint": "202 requests in 1000 ms",
			"tree": "Store spec tier effect update-1a2b3c4d size refused it is immutable",
		} {
			if got := textsOf(page, name); !slices.Contains(got, want) {
				t.Errorf("%s has %q, want %q", name, got, want)
			}
		}
	})
}

func TestThePageKeepsMarkupAsTextAndLoadsNothing(t *testing.T) {
	inEachReader(t, marked(), func(t *testing.T, page *html.Node) {
		if got := textsOf(page, "message"); len(got) != 3 || !strings.Contains(got[0], "<script>document.title='x'</script>") {
			t.Errorf("the messages are %q", got)
		}
		if scripts := textsOf(page, "script"); len(scripts) > 0 {
			t.Errorf("it has the scripts %q", scripts)
		}
		for node := range page.Descendants() {
			for _, a := range node.Attr {
				if a.Key == "src" || a.Key == "href" && !strings.HasPrefix(a.Val, "#") {
					t.Errorf("a %s refers to %s", node.Data, a.Val)
				}
			}
		}
	})
}

func TestAListAndItsItemsAreOneBranch(t *testing.T) {
	r := &finding.Report{Coverage: []finding.Coverage{{Kind: "Store", Field: "ports", Outcome: finding.Effect}, {Kind: "Store", Field: "ports[].name"}}}
	if got := (view{r}).schemas()[0].Children; len(got) != 1 || got[0].Own.Outcome != finding.Effect || len(got[0].Children) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestThePageHasEverySymptomWaiverAndCase(t *testing.T) {
	inEachReader(t, explained(), func(t *testing.T, page *html.Node) {
		if got := textsOf(page, "message"); !slices.Equal(got, []string{"It never prunes."}) {
			t.Errorf("the findings are %q", got)
		}
		joined := func(name string) string { return strings.Join(textsOf(page, name), "\n") }
		expectInOrder(t, joined("symptom"), "update-aaaaaaaa spec.a The Job stays.", "update-bbbbbbbb spec.b The Service stays.", "findings/update-bbbbbbbb.yaml")
		expectInOrder(t, joined("finding"), "update-cccccccc", "Job second", "Ready=False: Stuck", "quota exceeded", "reconciled")
		expectInOrder(t, joined("waived"), "refused (2)", "TooSmall", "TooLarge", "timer (1) "+waiverDoc(timerWaiver), "It is repaired late.", "it took 12s")
		expectInOrder(t, joined("cases"), "1 failed, 1 inconclusive", "failed spec.b edit it The Service stays. update-bbbbbbbb", "inconclusive spec.e it never converged")
	})
}
