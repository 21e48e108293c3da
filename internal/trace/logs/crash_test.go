package logs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

func crashIn(log string) logs.Crash {
	crash, _ := logs.CrashIn(&trace.Trace{Steps: []trace.Step{{Log: strings.Split(log, "\n")}}})
	return crash
}

func TestEachFormatOfAPanic(t *testing.T) {
	files, err := filepath.Glob("testdata/panics/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no logs: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			log, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			crash := crashIn("starting\n" + string(log))
			if !strings.HasSuffix(crash.Own, "controllers.(*StoreReconciler).sizeOf") || crash.Top != crash.Own ||
				!strings.HasSuffix(crash.Message, "nil pointer dereference") || !slices.Contains(crash.Log, "    /src/controllers/store.go:88") {
				t.Errorf("want the message alone, and the operator's own line: %+v", crash)
			}
		})
	}
}

// Users store ids, which are made from these.
func TestSignatureAndOwnFrame(t *testing.T) {
	const caller = "\nmain.f(0xc0001)\n\t/src/a.go:1 +0x1"
	for _, test := range []struct{ name, log, signature string }{
		{"the input is left out", "panic: cannot parse 'size-bcdfg': bad" + caller, "main.f cannot parse"},
		{"numbers are left out", "panic: runtime error: index out of range [7]" + caller, "main.f index out of range [#]"},
		{"in Kubernetes", "panic: bad\nk8s.io/apimachinery/pkg/api/resource.MustParse()\n\t/mod/k8s.io/apimachinery@v0.1.0/q.go:1" + caller, "main.f bad"},
		{"in a dependency", "panic: bad\nexample.org/semver.MustParse()\n\t/mod/example.org/semver@v1.2.0/v.go:1" + caller, "example.org/semver.MustParse bad"},
		{"in a vendored one", "panic: bad\nexample.org/semver.MustParse()\n\t/src/vendor/example.org/semver/v.go:1" + caller, "example.org/semver.MustParse bad"},
		{"in Go's own library", "panic: bad\ntext/template.Must(...)\n\t/usr/local/go/src/text/template/helper.go:26" + caller, "text/template.Must bad"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if crash := crashIn(test.log); crash.Signature() != test.signature || crash.Own != "main.f" {
				t.Errorf("got %q in %s, want %q in main.f", crash.Signature(), crash.Own, test.signature)
			}
		})
	}
}
