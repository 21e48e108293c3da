package outside

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"sync/atomic"
	"time"
)

// A peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(into []byte) (int, error) { return p.reader.Read(into) }

// firstWords reads in the background. The channel gets what has come at first, which is nothing if the other side has left.
func firstWords(conn net.Conn) (peeked, <-chan []byte) {
	p, words := peeked{conn, bufio.NewReader(conn)}, make(chan []byte, 1)
	go func() {
		_, _ = p.reader.Peek(1)
		buffered, _ := p.reader.Peek(p.reader.Buffered())
		words <- slices.Clone(buffered)
		close(words)
	}()
	return p, words
}

var (
	beginsHTTP = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /`)
	beginsTLS  = regexp.MustCompile(`^\x16\x03`)
)

// Serve implements [container.Hosts]. It ends TLS, reads HTTP, and passes any other protocol on as it is.
func (w *World) Serve(conn net.Conn, dialled netip.AddrPort) {
	defer func() { _ = conn.Close() }()
	if to := w.find(dialled); to.service != nil {
		w.serve(conn, to)
	}
}

func (w *World) serve(conn net.Conn, to destination) {
	// In some protocols, such as MySQL's, the server speaks first.
	const headStart = 50 * time.Millisecond
	client, fromClient := firstWords(conn)
	var server peeked
	var fromServer <-chan []byte
	var words []byte
	for dialServer, spoke := time.After(headStart), false; !spoke; {
		select {
		case words = <-fromClient:
			spoke = true
		case <-fromServer:
			spoke = true
		case <-dialServer:
			if backend, err := to.service.dial(); err == nil {
				server, fromServer = firstWords(backend)
			}
		}
	}
	isHTTP, isTLS := beginsHTTP.Match(words), beginsTLS.Match(words)
	if (isHTTP || isTLS) && server.Conn != nil {
		_ = server.Close()
	}
	switch {
	case isHTTP:
		w.serveHTTP(client, to)
	case isTLS:
		secured := tls.Server(client, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) { return w.tlsConfig(hello, to) }})
		if secured.Handshake() == nil {
			w.serve(secured, to)
		}
	case server.Conn != nil:
		w.pipe(to.service, client, fromClient, server, fromServer)
	case len(words) == 0:
	default:
		backend, err := to.service.dial()
		if err != nil {
			w.noteUnanswered(to, "")
			return
		}
		server, fromServer = firstWords(backend)
		w.pipe(to.service, client, fromClient, server, fromServer)
	}
}

// tlsConfig agrees to HTTP/2 only with a client that has nothing else, as with gRPC. That is passed on in plain text.
func (w *World) tlsConfig(hello *tls.ClientHelloInfo, to destination) (*tls.Config, error) {
	certPEM, keyPEM, err := w.Authority.Issue(to.host, cmp.Or(hello.ServerName, to.address.String()))
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	return &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: append([]string{"http/1.1"}, hello.SupportedProtos...)}, err
}

// thinkingTime is how long a step waits for a service that has answered before. Not every message has an answer.
const thinkingTime = 5 * time.Second

// A stream is a connection in a protocol that we do not read.
type stream struct {
	// askedAt is when the operator sent something, or 0 if the service spoke last.
	askedAt     atomic.Int64
	hasAnswered atomic.Bool
}

func (s *stream) isWaiting() bool {
	at := s.askedAt.Load()
	return at != 0 && (!s.hasAnswered.Load() || time.Since(time.Unix(0, at)) < thinkingTime)
}

// pipe reads from each side once the look at its first words is over.
func (w *World) pipe(of *service, client net.Conn, clientSpoke <-chan []byte, server peeked, serverSpoke <-chan []byte) {
	s := &stream{}
	w.mu.Lock()
	w.streams[s] = true
	w.mu.Unlock()
	silence := time.AfterFunc(w.Patience, func() {
		if !s.hasAnswered.Load() && s.askedAt.Load() != 0 {
			w.fail(of.errorf("has not answered a connection in %s", w.Patience))
		}
	})
	ended := make(chan bool, 2)
	relay := func(to io.Writer, from net.Conn, spoke <-chan []byte, note func()) {
		<-spoke
		_, _ = io.Copy(noting{to, note}, from)
		ended <- true
	}
	go relay(server, client, clientSpoke, func() {
		s.askedAt.Store(time.Now().UnixNano())
		w.usedAt.Store(time.Now().UnixNano())
	})
	go relay(client, server, serverSpoke, func() {
		s.askedAt.Store(0)
		s.hasAnswered.Store(true)
	})
	if <-ended; !s.hasAnswered.Load() && s.askedAt.Load() != 0 { // an operator that gives up must not hide a hang
		_ = server.Conn.(*net.TCPConn).CloseWrite()
		select {
		case <-ended:
		case <-time.After(w.Patience):
		}
	}
	_, _ = server.Close(), silence.Stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.streams, s)
}

type noting struct {
	to   io.Writer
	note func()
}

func (n noting) Write(data []byte) (int, error) {
	n.note()
	return n.to.Write(data)
}
