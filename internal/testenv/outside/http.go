package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// PodHeader tells a service which pod was dialled by its address.
const PodHeader = "Seatrial-Pod"

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *World) serveHTTP(conn net.Conn, to destination) {
	silent := log.New(io.Discard, "", 0)
	backend := roundTripper(func(r *http.Request) (*http.Response, error) { return w.answer(r, to) })
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host; to.pod != "" {
				r.Out.Header.Set(PodHeader, to.pod)
			}
		},
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			return w.Cluster.CallOutside(r, trace.Request{Outside: true, Verb: strings.ToLower(r.Method), Resource: to.host, Name: r.URL.Path}, backend)
		}),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }, // as with no proxy, the connection ends
		ErrorLog:     silent,
	}
	only := &oneConnection{conn: conn, closed: make(chan struct{})}
	_ = (&http.Server{Handler: proxy, ErrorLog: silent}).Serve(only)
}

func (w *World) answer(r *http.Request, to destination) (*http.Response, error) {
	s := to.service
	if len(s.Command) == 0 {
		return w.fixedReply(r, to)
	}
	w.usedAt.Store(time.Now().UnixNano())
	response, err := s.backend.RoundTrip(r.WithContext(context.WithoutCancel(r.Context()))) // an operator that gives up must not hide a hang
	if timeout, is := errors.AsType[net.Error](err); is && timeout.Timeout() {
		w.fail(s.errorf("has not answered %s %s in %s", r.Method, r.URL.Path, w.Patience))
	}
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		body := response.Body
		counted := io.TeeReader(body, &cappedWriter{exceeded: func() {
			w.fail(s.errorf("answers %s %s with more than %d MB", r.Method, r.URL.Path, mostOutput>>20))
			_ = body.Close()
		}})
		response.Body = struct {
			io.Reader
			io.Closer
		}{counted, body}
	}
	return response, err
}

var errNoReply = errors.New("no reply in seatrial.yaml matches")

func (w *World) fixedReply(r *http.Request, to destination) (*http.Response, error) {
	fits := func(pattern, text string) bool {
		matches, _ := path.Match(pattern, text) // the config has been checked
		return pattern == "" || matches
	}
	i := slices.IndexFunc(to.service.Replies, func(reply protocol.FixedReply) bool {
		return fits(strings.ToUpper(reply.Method), r.Method) && fits(reply.Path, r.URL.Path) && fits(protocol.ShortName(reply.Host), cmp.Or(to.pod, to.host))
	})
	if i < 0 {
		w.noteUnanswered(to, r.URL.Path)
		return nil, errNoReply
	}
	reply, response := to.service.Replies[i], httptest.NewRecorder()
	body, contentType := string(reply.Body), "application/json"
	if json.Unmarshal(reply.Body, &body) == nil {
		contentType = "text/plain; charset=utf-8"
	}
	response.Header().Set("Content-Type", contentType)
	response.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = response.WriteString(body)
	return response.Result(), nil
}

// oneConnection is a listener that ends with its only connection.
type oneConnection struct {
	conn     net.Conn
	accepted bool
	closed   chan struct{}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.closed
		return nil, net.ErrClosed
	}
	l.accepted = true
	return closing{l.conn, sync.OnceFunc(func() { close(l.closed) })}, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }

type closing struct {
	net.Conn
	closed func()
}

func (c closing) Close() error {
	c.closed()
	return c.Conn.Close()
}
