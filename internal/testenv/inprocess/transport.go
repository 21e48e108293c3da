// Package inprocess connects an HTTP client to a server in the same process, with no TLS and no socket in between.
package inprocess

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
)

// A Transport hands each request to Server.
type Transport struct{ Server http.Handler }

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The server's context must end when the client disconnects, but inherit none of the client's values.
	ctx, disconnect := context.WithCancel(context.Background())
	stop := context.AfterFunc(request.Context(), disconnect)
	served := request.Clone(ctx)
	served.RequestURI, served.RemoteAddr = request.URL.RequestURI(), "127.0.0.1:1"
	served.URL.Scheme, served.URL.Host = "", ""
	if served.Body == nil {
		served.Body = http.NoBody
	}

	w := &writer{header: http.Header{}, begun: make(chan struct{})}
	w.stream, w.pipe = io.Pipe()
	context.AfterFunc(ctx, func() { _ = w.pipe.CloseWithError(request.Context().Err()) })
	go func() {
		defer stop()
		defer disconnect()
		defer func() { _ = served.Body.Close() }()
		defer w.end()
		t.Server.ServeHTTP(w, served)
	}()
	select {
	case <-w.begun:
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	if w.response == nil {
		return nil, io.ErrUnexpectedEOF
	}
	w.response.Request, w.response.Body = request, disconnectingBody{w.response.Body, disconnect}
	return w.response, nil
}

type disconnectingBody struct {
	io.ReadCloser
	disconnect func()
}

func (b disconnectingBody) Close() error {
	b.disconnect()
	return b.ReadCloser.Close()
}

// A writer gives its response whole when the handler ends, or as a stream from the first flush on.
type writer struct {
	header  http.Header
	code    int
	pending bytes.Buffer
	stream  *io.PipeReader
	pipe    *io.PipeWriter

	begin    sync.Once
	begun    chan struct{}
	response *http.Response
}

func (w *writer) Header() http.Header { return w.header }

func (w *writer) WriteHeader(code int) {
	if w.code == 0 {
		w.code = code
	}
}

func (w *writer) Write(content []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.pending.Write(content)
}

func (w *writer) Flush() {
	w.respond(w.stream)
	_, _ = w.pending.WriteTo(w.pipe) // if the client has left, the handler's context says so
	w.pending.Reset()
}

// CloseNotify is never read, but the API server's filters pass Flush on only if it is there.
func (w *writer) CloseNotify() <-chan bool { return nil }

func (w *writer) respond(body io.ReadCloser) (first bool) {
	w.begin.Do(func() {
		w.WriteHeader(http.StatusOK)
		w.response, first = &http.Response{StatusCode: w.code, Header: w.header.Clone(), Body: body}, true
		close(w.begun)
	})
	return first
}

// end also stands in for net/http's server, where a handler's panic only breaks its connection.
func (w *writer) end() {
	if recover() != nil {
		w.begin.Do(func() { close(w.begun) })
		_ = w.pipe.CloseWithError(io.ErrUnexpectedEOF)
	} else if !w.respond(io.NopCloser(&w.pending)) {
		w.Flush()
		_ = w.pipe.Close()
	}
}
