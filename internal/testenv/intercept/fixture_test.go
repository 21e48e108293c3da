package intercept

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

const (
	admin    = "admin"
	operator = "operator"
	web      = "/api/v1/namespaces/home/services/web"
)

// A fixture is an interceptor in front of a fake API server, which echoes the body and treats any but "same" as a change.
type fixture struct {
	*Interceptor
	handler http.Handler
	// forOperator, if set, serves the operator's requests instead.
	forOperator   http.HandlerFunc
	served, kills int
}

func newFixture() *fixture {
	f := &fixture{Interceptor: New()}
	resolver := &request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	f.handler = f.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.forOperator != nil && r.Header.Get("Authorization") != "Bearer "+admin {
			f.forOperator(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		f.served++
		callOf(r.Context()).changed = r.Method != http.MethodGet && string(body) != "same"
		if known := f.live[r.URL.Path]; known != nil {
			callOf(r.Context()).unchangedAt = storageRevision{r.URL.Path, known.number}
		}
		_, _ = w.Write(body)
	}), resolver, admin)
	f.Begin()
	return f
}

func (f *fixture) send(token, method, path, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	f.handler.ServeHTTP(w, r)
	return w
}
