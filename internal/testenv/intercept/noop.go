package intercept

import (
	"crypto/sha256"
	"net/http"
)

// Many operators write every child again in each reconcile. While fast-forwarding, a write that
// changed nothing is answered from a cache for as long as its object stays the same.

type requestDigest [sha256.Size]byte

func digestOf(r *http.Request, body []byte) requestDigest {
	digest := sha256.New()
	for _, part := range []string{r.Method, r.URL.RequestURI(), r.Header.Get("Content-Type"), r.Header.Get("Accept"), r.Header.Get("Authorization")} {
		digest.Write([]byte(part + "\n"))
	}
	digest.Write(body)
	return requestDigest(digest.Sum(nil))
}

// A storageRevision is one revision of the object under a storage key.
type storageRevision struct {
	key    string
	number uint64
}

type noopWrite struct {
	storageRevision
	contentType string
	body        []byte
}

// cachedReply returns a withheld reply, or nil if the API server must be asked.
func (ic *Interceptor) cachedReply(w http.ResponseWriter, request requestDigest) *reply {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	known, found := ic.noopWrites[request]
	if now := ic.live[known.key]; !found || now == nil || now.number != known.number {
		return nil
	}
	w.Header().Set("Content-Type", known.contentType)
	answer := &reply{code: http.StatusOK, withheld: true}
	answer.body.Write(known.body)
	return answer
}

func (ic *Interceptor) cacheReply(w http.ResponseWriter, request requestDigest, c *call, answer *reply) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if ic.noopWrites != nil && answer.code == http.StatusOK && !c.changed && c.unchangedAt.key != "" {
		ic.noopWrites[request] = noopWrite{c.unchangedAt, w.Header().Get("Content-Type"), append([]byte(nil), answer.body.Bytes()...)}
	}
}
