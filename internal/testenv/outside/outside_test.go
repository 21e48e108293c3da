package outside

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// With one of these arguments, the test binary is a service.
const counter, greeter = "be-a-counter", "be-a-greeter"

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != counter && os.Args[1] != greeter {
		os.Exit(m.Run())
	}
	listener := must(net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT")))
	for os.Args[1] == greeter { // it speaks first, and no HTTP
		conn := must(listener.Accept())
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader("hello\n"), conn))
	}
	var calls int
	panic(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hang":
			time.Sleep(time.Hour)
		case "/exit":
			os.Exit(3)
		case "/flood":
			_, _ = w.Write(make([]byte, 2*mostOutput))
		case "/log":
			fmt.Print(strings.Repeat(strings.Repeat("x", 1023)+"\n", 2*mostOutput/1024))
		}
		calls++
		_, _ = fmt.Fprint(w, calls, " ", r.Host, r.Header.Get(PodHeader))
	})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var podAddress, serviceAddress = trace.PodRange.Addr().Next(), trace.ServiceRange.Addr().Next()

type cluster struct {
	mu    sync.Mutex
	calls []string
}

func (*cluster) NameOf(address netip.Addr) (string, bool) {
	name, found := map[netip.Addr]string{podAddress: "db-0", serviceAddress: "db.default"}[address]
	return name, found
}

func (c *cluster) CallOutside(r *http.Request, record trace.Request, service http.RoundTripper) (*http.Response, error) {
	c.mu.Lock()
	c.calls = append(c.calls, record.Verb+" "+record.Resource+record.Name)
	c.mu.Unlock()
	return service.RoundTrip(r)
}

func command(words ...string) protocol.UserCommand { return protocol.UserCommand{Command: words} }

func serving(as string, hosts ...string) protocol.Outside {
	return protocol.Outside{Services: []protocol.Service{{Hosts: hosts, UserCommand: command(must(os.Executable()), as)}}}
}

func start(t *testing.T, config protocol.Outside, patience time.Duration) (*World, error) {
	sweeper := must(janitor.Start())
	t.Cleanup(sweeper.Close)
	w, err := Start(Options{
		Outside: config, Dir: filepath.Join(sweeper.Dir, "outside"), Janitor: sweeper, Authority: must(pki.NewAuthority()), Cluster: &cluster{}, Patience: patience,
	})
	if err == nil {
		t.Cleanup(w.Stop)
		err = w.Begin()
	}
	return w, err
}

// dial does as the operator's network would.
func (w *World) dial(_ context.Context, _, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	if err != nil {
		ip, _ = w.Resolve(host)
	}
	dialled, err := netip.ParseAddrPort(net.JoinHostPort(ip.String(), port))
	if _, answers := w.Answers(dialled); err != nil || !answers {
		return nil, os.ErrNotExist
	}
	operator, ours := net.Pipe()
	go w.Serve(ours, dialled)
	return operator, nil
}

func (w *World) get(url string) string {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(w.Authority.PEM)
	client := http.Client{Transport: &http.Transport{DialContext: w.dial, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	if strings.HasSuffix(url, "?impatient") {
		client.Timeout = 2 * time.Second
	}
	response, err := client.Get(url)
	if err != nil {
		return "failed"
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestAServiceAnswersForItsHostsAndStartsEachCaseEmpty(t *testing.T) {
	t.Parallel()
	w := must(start(t, serving(counter, "api.example.com", "*.default.svc:80", "pods:8108", "192.0.2.7"), Patience))
	pod := podAddress.String()
	for _, call := range [][2]string{
		{"http://api.example.com/a", "200 1 api.example.com"},
		{"https://api.example.com/b", "200 2 api.example.com"},
		{"http://db-0.db.default.svc.cluster.local", "200 3 db-0.db.default.svc.cluster.local"},
		{"http://" + serviceAddress.String(), "200 4 " + serviceAddress.String()},
		{"http://" + pod + ":8108", "200 5 " + pod + ":8108db-0"},
		{"https://192.0.2.7", "200 6 192.0.2.7"},
		{"http://" + pod + ":9000", "failed"},
		{"http://other.example.com", "failed"},
	} {
		if got := w.get(call[0]); got != call[1] {
			t.Errorf("%s gives %q, want %q", call[0], got, call[1])
		}
	}
	want := []string{"get api.example.com/a", "get api.example.com/b", "get db-0.db.default/", "get db.default/", "get pods/", "get 192.0.2.7/"}
	if got := w.Cluster.(*cluster).calls; !slices.Equal(got, want) {
		t.Errorf("the trace has %q, want %q", got, want)
	}
	if err, got := w.Empty(), w.get("http://api.example.com"); err != nil || got != "200 1 api.example.com" {
		t.Errorf("the next case gets %q, and %v", got, err)
	}
}

func TestAnotherProtocolIsPassedOn(t *testing.T) {
	t.Parallel()
	w := must(start(t, serving(greeter, "db.example.com"), Patience))
	conn := must(w.dial(t.Context(), "tcp", "db.example.com:3306"))
	defer func() { _ = conn.Close() }()
	lines := bufio.NewReader(conn)
	greeting := must(lines.ReadString('\n'))
	must(io.WriteString(conn, "ping\n"))
	if got := greeting + must(lines.ReadString('\n')); got != "hello\nping\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheFirstFixedReplyThatMatchesAnswers(t *testing.T) {
	t.Parallel()
	w := must(start(t, protocol.Outside{Services: []protocol.Service{{Hosts: []string{"pods", "api.example.com"}, Replies: []protocol.FixedReply{
		{Method: "post", Status: http.StatusCreated},
		{Host: "*-0", Path: "/status", Body: json.RawMessage(`{"leader":true}`)},
		{Path: "/stat*", Status: http.StatusTeapot, Body: json.RawMessage(`"plain"`)},
	}}}}, Patience))
	for url, want := range map[string]string{
		"http://" + podAddress.String() + "/status": `200 {"leader":true}`, "http://api.example.com/status?x=1": "418 plain", "http://api.example.com/other": "failed",
	} {
		if got := w.get(url); got != want {
			t.Errorf("%s gives %q, want %q", url, got, want)
		}
	}
	if got := w.Unanswered(); !slices.Equal(got, []string{"api.example.com:80/other"}) {
		t.Errorf("unanswered: %q", got)
	}
}

func TestABadServiceOrObserverIsNamed(t *testing.T) {
	t.Parallel()
	service := func(script string) protocol.Outside {
		return protocol.Outside{Services: []protocol.Service{{Hosts: []string{"api.example.com"}, UserCommand: command("sh", "-c", script)}}}
	}
	observer := func(script string) protocol.Outside {
		return protocol.Outside{Observers: []protocol.Observer{{Name: "rows", UserCommand: command("sh", "-c", script)}}}
	}
	const short = time.Second
	good := serving(counter, "api.example.com")
	for _, test := range []struct {
		name       string
		config     protocol.Outside
		patience   time.Duration
		path, says string
	}{
		{"it does not start", service("echo no licence; exit 3"), Patience, "", "no licence"},
		{"it never listens", service("sleep 1000"), short, "", "does not listen on 127.0.0.1:$PORT"},
		{"it ends later", good, Patience, "/exit", "the service for api.example.com has ended (exit status 3)"},
		{"it hangs", good, 5 * short, "/hang", "has not answered GET /hang"},
		{"it hangs, and the operator gives up", good, Patience, "/hang?impatient", "has not answered GET /hang"},
		{"it floods its reply", good, Patience, "/flood", "answers GET /flood with more than 16 MB"},
		{"it floods its log", good, Patience, "/log", "has printed more than 16 MB"},
		{"no JSON", observer("echo 3 rows"), Patience, "", "the observer rows prints no JSON"},
		{"no output", observer("true"), Patience, "", "prints nothing"},
		{"a failure", observer("echo []; echo denied >&2; exit 1"), Patience, "", "has failed (exit status 1)"},
		{"no end", observer("sleep 1000"), short, "", "has not ended"},
		{"endless output", observer("yes"), Patience, "", "prints more than 16 MB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w, err := start(t, test.config, test.patience)
			if err == nil && test.path != "" {
				w.get("http://api.example.com" + test.path)
				for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
					err = w.Observe(&trace.Step{}, 0)
				}
			}
			if !strings.Contains(fmt.Sprint(err), test.says) {
				t.Errorf("got %v, want %q", err, test.says)
			}
		})
	}
}
