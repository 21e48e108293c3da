package intercept

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/profile"
	"github.com/seatrial/seatrial/internal/testenv/inprocess"
	"github.com/seatrial/seatrial/internal/trace"
)

// A call is the state of a request in flight. The hooks inside the API server find it in the request's context.
type call struct {
	client trace.Client
	info   *request.RequestInfo
	sent   json.RawMessage
	// deletesAtOnce is set if its pod need not be marked as terminating first.
	deletesAtOnce bool

	// The rest is guarded by Interceptor.mu.

	// id is its [trace.Request.ID] in the trace with the number traceNumber.
	id, traceNumber int
	// changed is set if it changed any object, and unchangedAt if it wrote one without changing it.
	changed     bool
	unchangedAt storageRevision
	// refusedVerb is set if the authorizer's last decision was a refusal.
	refusedVerb string
}

func (c *call) fromController() bool { return strings.HasSuffix(string(c.client), "-controller") }

type callKey struct{}

func callOf(ctx context.Context) *call {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c
	}
	return &call{client: trace.Server, info: &request.RequestInfo{}}
}

// Handler puts the interceptor in front of the API server's whole chain, so that it also sees what RBAC forbids.
func (ic *Interceptor) Handler(next http.Handler, resolver request.RequestInfoResolver, adminToken string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inprocess.GrowStack()
		info, err := resolver.NewRequestInfo(r)
		if err != nil {
			next.ServeHTTP(w, r)
			return
		}
		c := &call{client: clientOf(r.Header.Get("Authorization"), r.UserAgent(), adminToken), info: info}
		if remote, _ := netip.ParseAddrPort(r.RemoteAddr); trace.PodRange.Contains(remote.Addr()) {
			c.client = trace.Application
		}
		defer profile.Label("request", string(c.client), info.Verb, info.Resource, info.Subresource)()
		r = r.WithContext(context.WithValue(r.Context(), callKey{}, c))
		if c.client == trace.Operator && !(trace.Request{Verb: info.Verb}).Writes() {
			ic.recordRead(info)
		} else if c.client == trace.Application {
			ic.MarkRead(info.Resource)
		}
		if info.Verb != "watch" && info.Subresource != "portforward" && (info.Subresource != "log" || r.URL.Query().Get("follow") != "true") {
			if !ic.admit(r.Context(), w, c) {
				return
			}
			defer ic.leave()
		}
		if info.Verb == "delete" && info.Resource == "pods" && c.fromController() && ic.IsFastForwarding() {
			c.deletesAtOnce = true
			r.Body, r.ContentLength, r.URL.RawQuery = http.NoBody, 0, "gracePeriodSeconds=0"
		}
		if c.client == trace.Operator {
			ic.serveOperator(next, w, r, c, adminToken)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (ic *Interceptor) recordRead(info *request.RequestInfo) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.noteReadLocked(info.Resource)
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	if _, known := ic.watches[resource]; info.Verb != "get" && (!known || info.Namespace == "") {
		ic.watches[resource] = info.Namespace
	}
	const mostInformers = 3 // typed, unstructured and metadata; a client that keeps reconnecting waits for no cache
	if info.Verb == "watch" && ic.informers[resource] < mostInformers {
		ic.informers[resource]++
		ic.informerStarted = time.Now()
	}
}

// admit applies the hold, and reports whether the request is to be served.
func (ic *Interceptor) admit(ctx context.Context, w http.ResponseWriter, c *call) bool {
	ic.mu.Lock()
	hold, released := ic.hold, ic.released
	ic.mu.Unlock()
	switch {
	case !trace.Request{Verb: c.info.Verb}.Writes():
	case c.client == hold.NoPodWrites && c.info.Resource == "pods":
		http.Error(w, "the rollout is held", http.StatusServiceUnavailable)
		return false
	case c.client == hold.Blocked:
		select {
		case <-released:
		case <-ctx.Done():
			return false
		}
	}
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.open++
	return true
}

func (ic *Interceptor) leave() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.open--
}

func (ic *Interceptor) serveOperator(next http.Handler, w http.ResponseWriter, r *http.Request, c *call, adminToken string) {
	record := trace.Request{
		Verb: c.info.Verb, Group: c.info.APIGroup, Resource: c.info.Resource, Subresource: c.info.Subresource,
		Namespace: c.info.Namespace, Name: c.info.Name, DryRun: r.URL.Query().Has("dryRun"),
	}
	var body []byte
	if record.Writes() {
		const aboveServerLimit = 4 << 20
		body, _ = io.ReadAll(io.LimitReader(r.Body, aboveServerLimit)) // the API server rejects what is cut short
	}
	contentType := r.Header.Get("Content-Type")
	isApply := strings.HasPrefix(contentType, "application/apply-patch")
	if isApply {
		ic.noteApply()
	}
	if c.info.Verb == "create" || isApply {
		c.sent = asJSON(body, contentType)
		var sent metav1.PartialObjectMetadata
		if record.Name == "" && json.Unmarshal(c.sent, &sent) == nil {
			record.Name = sent.Name
		}
	}
	if !c.info.IsResourceRequest {
		record.Name = c.info.Path
	}
	ic.throttleLoop(record)
	ic.holdBack(r.Context(), record)

	var answer *reply
	var digest requestDigest
	mayBeNoop := (record.Verb == "update" || record.Verb == "patch") && ic.IsFastForwarding()
	if mayBeNoop {
		digest = digestOf(r, body)
		answer = ic.cachedReply(w, digest)
	}
	failure, withhold := ic.injectBefore(record)
	if failure == nil && answer == nil {
		attempt := func() *reply {
			copied := r.Clone(r.Context()) // the API server removes headers, such as Authorization
			copied.Body = io.NopCloser(bytes.NewReader(body))
			return serve(next, w, copied, func(code int) bool {
				return withhold || mayBeNoop || code == http.StatusForbidden || isAccessReview(record)
			})
		}
		if answer = attempt(); ic.recordDenial(c, record, answer) {
			clear(w.Header())
			r.Header.Set("Authorization", "Bearer "+adminToken)
			answer = attempt()
		} else if mayBeNoop {
			ic.cacheReply(w, digest, c, answer)
		}
		ic.mu.Lock()
		record.Changed = c.changed
		ic.mu.Unlock()
		failure = ic.injectAfter(record, withhold)
	}
	if failure != nil {
		answer = replyWith(w, failure)
	}
	status := answer.status()
	record.Code, record.Error = answer.code, status.Message
	if status.Details != nil {
		record.Causes = status.Details.Causes
	}
	if !scheme.Scheme.IsGroupRegistered(record.Group) { // a custom resource is validated in the order of a map, and the first cause makes an id
		slices.SortStableFunc(record.Causes, byField)
	}
	answer.release(w)
	if c.info.Verb != "watch" || record.Code != http.StatusOK {
		ic.recordRequest(c, record)
	}
}

// byField keeps last what is about no field, such as the note that CEL rules were not checked.
func byField(a, b metav1.StatusCause) int {
	rank := func(cause metav1.StatusCause) int {
		if cause.Field == "" || cause.Field == (*field.Path)(nil).String() {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a.Field, b.Field))
}

func (ic *Interceptor) recordRequest(c *call, request trace.Request) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if group := groupNotFound(request); group != "" {
		ic.groupsNotFound.Insert(group)
	}
	if ic.recordingLocked() {
		request.ID, request.At = ic.requestID(c), time.Since(ic.began)
		ic.requests = append(ic.requests, request)
		ic.progress.request(request)
	}
}

// requestID numbers a call of the operator's when it first appears in the trace. So a watch takes no
// number, and a call that began before the trace does not bring one along. The caller holds the lock.
func (ic *Interceptor) requestID(c *call) int {
	if c.client == trace.Operator && c.traceNumber != ic.traceNumber {
		ic.lastRequestID++
		c.id, c.traceNumber = ic.lastRequestID, ic.traceNumber
	}
	return c.id
}

// throttleLoop delays a request that keeps being repeated, so that a hot loop does not starve the cluster of CPU.
func (ic *Interceptor) throttleLoop(request trace.Request) {
	const delay = 15 * time.Millisecond
	ic.mu.Lock()
	looping := ic.progress.repeats[request.Target()] >= maxRepeats
	ic.mu.Unlock()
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
