package intercept

import (
	"errors"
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
			record.Error = response.Status // a body may hold a secret that no mask knows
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
