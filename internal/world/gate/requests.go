package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/trial"
)

// A call is a request on its way through the API server, where storage finds it in the context.
type call struct {
	client trial.Client
	info   *request.RequestInfo
	sent   json.RawMessage
	// Guarded by Gate.mu: whether it changed anything, and the object that it left as it was.
	changed bool
	left    spot
}

func (c *call) isControllers() bool { return strings.HasSuffix(string(c.client), "-controller") }

type callKey struct{}

func callOf(ctx context.Context) *call {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c
	}
	return &call{client: trial.Server, info: &request.RequestInfo{}}
}

// Handler puts the gate in front of the API server's whole chain, so that it also sees what RBAC forbids.
func (g *Gate) Handler(next http.Handler, resolver request.RequestInfoResolver, adminToken string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, err := resolver.NewRequestInfo(r)
		if err != nil {
			next.ServeHTTP(w, r)
			return
		}
		c := &call{client: clientOf(r.Header.Get("Authorization"), r.UserAgent(), adminToken), info: info}
		r = r.WithContext(context.WithValue(r.Context(), callKey{}, c))
		if c.client == trial.Operator && !(trial.Request{Verb: info.Verb}).Writes() {
			g.noteRead(info)
		}
		if info.Verb != "watch" {
			if !g.admit(r.Context(), w, c) {
				return
			}
			defer g.leave()
		}
		if info.Verb == "delete" && info.Resource == "pods" && c.isControllers() && g.hastener() != nil {
			r.Body, r.ContentLength, r.URL.RawQuery = http.NoBody, 0, "gracePeriodSeconds=0"
		}
		if c.client == trial.Operator {
			g.serveOperator(next, w, r, c, adminToken)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (g *Gate) noteRead(info *request.RequestInfo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if read := g.reads[info.Resource]; read != nil {
		select {
		case <-read:
		default:
			close(read)
		}
	}
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	if _, known := g.watches[resource]; info.Verb != "get" && (!known || info.Namespace == "") {
		g.watches[resource] = info.Namespace
	}
}

// admit applies the restraint, and reports whether the request is to be served.
func (g *Gate) admit(ctx context.Context, w http.ResponseWriter, c *call) bool {
	g.mu.Lock()
	restraint, released := g.restraint, g.released
	g.mu.Unlock()
	switch {
	case !trial.Request{Verb: c.info.Verb}.Writes():
	case c.client == restraint.KeptFromPods && c.info.Resource == "pods":
		http.Error(w, "the rollout is held", http.StatusServiceUnavailable)
		return false
	case c.client == restraint.Held:
		select {
		case <-released:
		case <-ctx.Done():
			return false
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open++
	return true
}

func (g *Gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open--
}

func (g *Gate) serveOperator(next http.Handler, w http.ResponseWriter, r *http.Request, c *call, adminToken string) {
	record := trial.Request{
		Verb: c.info.Verb, Group: c.info.APIGroup, Resource: c.info.Resource, Subresource: c.info.Subresource,
		Namespace: c.info.Namespace, Name: c.info.Name, DryRun: r.URL.Query().Has("dryRun"),
	}
	var body []byte
	if record.Writes() {
		const aboveServerLimit = 4 << 20
		body, _ = io.ReadAll(io.LimitReader(r.Body, aboveServerLimit)) // the API server rejects what is cut short
	}
	if contentType := r.Header.Get("Content-Type"); c.info.Verb == "create" || strings.HasPrefix(contentType, "application/apply-patch") {
		c.sent = asJSON(body, contentType)
		var sent metav1.PartialObjectMetadata
		if record.Name == "" && json.Unmarshal(c.sent, &sent) == nil {
			record.Name = sent.Name
		}
	}
	if !c.info.IsResourceRequest {
		record.Name = c.info.Path
	}
	g.slowLoop(record)

	var answer *reply
	var digest requestDigest
	mayBeIdle := (record.Verb == "update" || record.Verb == "patch") && g.hastener() != nil
	if mayBeIdle {
		digest = digestOf(r, body)
		answer = g.recall(w, digest)
	}
	failure, withhold := g.waylay(record)
	if failure == nil && answer == nil {
		attempt := func() *reply {
			copied := r.Clone(r.Context()) // the API server takes headers out
			copied.Body = io.NopCloser(bytes.NewReader(body))
			return serve(next, w, copied, func(code int) bool {
				return withhold || mayBeIdle || code == http.StatusForbidden || isAccessReview(record)
			})
		}
		if answer = attempt(); g.noteDenial(record, answer) {
			clear(w.Header())
			r.Header.Set("Authorization", "Bearer "+adminToken)
			answer = attempt()
		} else if mayBeIdle {
			g.remember(w, digest, c, answer)
		}
		g.mu.Lock()
		record.Changed = c.changed
		g.mu.Unlock()
		failure = g.strike(record, withhold)
	}
	if failure != nil {
		answer = replyWith(w, failure)
	}
	record.Code, record.Error = answer.code, answer.failure()
	answer.release(w)
	if c.info.Verb != "watch" || record.Code != http.StatusOK {
		g.noteRequest(record)
	}
}

func (g *Gate) noteRequest(request trial.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.recording() {
		request.At = time.Since(g.began)
		g.requests = append(g.requests, request)
		g.progress.request(request)
	}
}

// slowLoop delays a request that only repeats itself, which would otherwise take the cores from real work.
func (g *Gate) slowLoop(request trial.Request) {
	const delay = 15 * time.Millisecond
	g.mu.Lock()
	looping := g.progress.repeats[request.Target()] >= freshRepeats
	g.mu.Unlock()
	if looping {
		time.Sleep(delay)
	}
}

func asJSON(body []byte, contentType string) json.RawMessage {
	if json.Valid(body) {
		return body
	}
	if object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil); err == nil && contentType == runtime.ContentTypeProtobuf {
		body, _ = json.Marshal(object)
		return body
	}
	body, _ = yaml.YAMLToJSON(body)
	return body
}
