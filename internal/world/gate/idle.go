package gate

import (
	"crypto/sha256"
	"net/http"
)

// Many operators send every child again in each reconcile. While the gate
// hastens, a write that changed nothing is answered from memory for as long as
// its object stays as it was.

type requestDigest [sha256.Size]byte

func digestOf(r *http.Request, body []byte) requestDigest {
	digest := sha256.New()
	for _, part := range []string{r.Method, r.URL.RequestURI(), r.Header.Get("Content-Type"), r.Header.Get("Accept"), r.Header.Get("Authorization")} {
		digest.Write([]byte(part + "\n"))
	}
	digest.Write(body)
	return requestDigest(digest.Sum(nil))
}

// A spot is one revision of the object under a storage key.
type spot struct {
	key    string
	number uint64
}

type idleWrite struct {
	spot
	contentType string
	body        []byte
}

// recall returns a withheld reply, or nil if the API server must be asked.
func (g *Gate) recall(w http.ResponseWriter, request requestDigest) *reply {
	g.mu.Lock()
	defer g.mu.Unlock()
	known, found := g.idleWrites[request]
	if now := g.live[known.key]; !found || now == nil || now.number != known.number {
		return nil
	}
	w.Header().Set("Content-Type", known.contentType)
	answer := &reply{code: http.StatusOK, withheld: true}
	answer.body.Write(known.body)
	return answer
}

func (g *Gate) remember(w http.ResponseWriter, request requestDigest, c *call, answer *reply) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.idleWrites != nil && answer.code == http.StatusOK && !c.changed && c.left.key != "" {
		g.idleWrites[request] = idleWrite{c.left, w.Header().Get("Content-Type"), append([]byte(nil), answer.body.Bytes()...)}
	}
}
