package gate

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

// A reply is what the API server answered. It has the body of a failure, and of whatever was withheld.
type reply struct {
	code     int
	body     bytes.Buffer
	withheld bool
}

// serve passes the reply on as it comes, unless withhold is true of its code.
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

// failure is the message of a reply that is one.
func (r *reply) failure() string {
	if r.code < http.StatusBadRequest {
		return ""
	}
	var status metav1.Status
	if r.decode(&status) {
		return status.Message
	}
	return r.body.String()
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

// replyWith makes a withheld reply of the gate's own.
func replyWith(w http.ResponseWriter, failure *apierrors.StatusError) *reply {
	status := failure.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	clear(w.Header())
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	answer := &reply{code: int(status.Code), withheld: true}
	_ = json.NewEncoder(&answer.body).Encode(status) // a buffer cannot fail
	return answer
}
