package intercept

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/seatrial/seatrial/internal/trace"
)

var errReplyLost = errors.New("the reply was lost")

// CallOutside sends an HTTP call of the operator's to a service. It is recorded, and meets faults, as one to the API server does.
// Any write that succeeds counts as a change. The call is over once its headers are back, since a body may be a stream.
func (ic *Interceptor) CallOutside(r *http.Request, record trace.Request, service http.RoundTripper) (response *http.Response, err error) {
	ic.mu.Lock()
	ic.open++
	ic.mu.Unlock()
	defer ic.leave()
	defer func() {
		if err != nil {
			record.Code, record.Error = http.StatusBadGateway, err.Error()
		} else if record.Code = response.StatusCode; record.Code >= http.StatusBadRequest {
			record.Error = errorOf(response)
		}
		ic.recordRequest(&call{client: trace.Operator}, record)
	}()
	ic.throttleLoop(record)
	ic.holdBack(r.Context(), record)
	failure, withhold := ic.injectBefore(record)
	if failure != nil {
		made := httptest.NewRecorder()
		http.Error(made, "the service is restarting", int(failure.Status().Code))
		return made.Result(), nil
	}
	if response, err = service.RoundTrip(r); err != nil {
		return nil, err
	}
	record.Changed = record.Writes() && response.StatusCode < http.StatusMultipleChoices
	if ic.injectAfter(record, withhold) != nil {
		_ = response.Body.Close()
		return nil, errReplyLost
	}
	return response, nil
}

// errorOf is a short body, or else the status. To cut a long one might leave half a secret, which no mask would know.
func errorOf(response *http.Response) string {
	const longest = 1024
	head, _ := io.ReadAll(io.LimitReader(response.Body, longest+1)) // the operator meets the same error
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), response.Body), response.Body}
	if text := bytes.TrimSpace(head); len(head) <= longest && len(text) > 0 {
		return string(bytes.ToValidUTF8(text, []byte("?")))
	}
	return response.Status
}
