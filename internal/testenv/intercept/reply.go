package intercept

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/felixge/httpsnoop"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// A reply is the API server's response. Its body is kept only if it is an error, or was withheld from the client.
type reply struct {
	code     int
	body     bytes.Buffer
	withheld bool
}

// serve streams the response to the client, unless withhold returns true for its status code.
func serve(next http.Handler, w http.ResponseWriter, r *http.Request, withhold func(code int) bool) *reply {
	answer := &reply{}
	begin := func(code int) {
		if answer.code == 0 {
			answer.code, answer.withheld = code, withhold(code)
		}
	}
	next.ServeHTTP(httpsnoop.Wrap(w, httpsnoop.Hooks{
		WriteHeader: func(write httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
			return func(code int) {
				if begin(code); !answer.withheld {
					write(code)
				}
			}
		},
		Write: func(write httpsnoop.WriteFunc) httpsnoop.WriteFunc {
			return func(b []byte) (int, error) {
				if begin(http.StatusOK); answer.withheld {
					return answer.body.Write(b)
				}
				if answer.code >= http.StatusBadRequest {
					answer.body.Write(b)
				}
				return write(b)
			}
		},
		Flush: func(flush httpsnoop.FlushFunc) httpsnoop.FlushFunc {
			return func() {
				if begin(http.StatusOK); !answer.withheld {
					flush()
				}
			}
		},
	}), r)
	begin(http.StatusOK)
	return answer
}

// status is the error in a reply, and empty for a success. A body that is no Status becomes the message.
func (r *reply) status() (status metav1.Status) {
	if r.code >= http.StatusBadRequest && !r.decode(&status) {
		return metav1.Status{Message: r.body.String()}
	}
	return status
}

func (r *reply) decode(into runtime.Object) bool {
	return runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), r.body.Bytes(), into) == nil
}

// release sends what was withheld.
func (r *reply) release(w http.ResponseWriter) {
	if r.withheld {
		w.WriteHeader(r.code)
		_, _ = r.body.WriteTo(w) // the client may have left
	}
}

// replyWith makes up an error response, withheld until it is released.
func replyWith(w http.ResponseWriter, failure *apierrors.StatusError) *reply {
	status := failure.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	clear(w.Header())
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	answer := &reply{code: int(status.Code), withheld: true}
	_ = json.NewEncoder(&answer.body).Encode(status) // a buffer cannot fail
	return answer
}
