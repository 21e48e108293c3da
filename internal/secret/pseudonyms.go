package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Pseudonyms replaces each secret by a placeholder of its own, so that equal values stay equal and different values stay
// different. Placeholders are numbered as they are first needed, and say nothing about a value. It is safe for concurrent use.
//
// A placeholder looks like masked0000001x. A number gets a number, and a UUID a UUID. The base64 of a secret becomes the
// base64 of its placeholder. A secret that is escaped inside quotes gets its usual placeholder. Any other encoding of
// it is a different value, and gets another. A value that is put together, such as a URL, becomes a row of placeholders
// in which the secrets and spared values that it contains can still be found.
//
// These are not replaced:
//   - What [Set.Spare] spares, times, and the addresses that a test cluster allocates.
//   - The structure of a secret file, which is JSON or any text of several lines: keys, headings, punctuation, and
//     switches such as true. The first word of a line such as "user ann" is a key.
//   - A secret that is a word of the Kubernetes API or of a trace, such as "Secret", "operator" or "password", except in a
//     Secret's data and under a name such as password. To replace it in a verb or a kind would break the trace, and would
//     also tell the reader which word it is.
//   - A secret that looks like a word, such as "postgres", inside the name of a JSON field. It is replaced in the keys of
//     labels, annotations and data, since values refer to those keys.
//   - The values of kind and apiVersion, and JSON numbers outside a spec.
//   - A secret too short for [Set.Mask], except in a Secret's data.
type Pseudonyms struct {
	// parts is what is searched for, and values are those of the parts that were added as a whole.
	parts, values index
	public        index
	// leaves has, for each part that is a file or a line of one, the places of its values.
	leaves             map[string][]edit
	credentials, short map[string]bool
	// apiWords are the secrets that are also words of the API.
	apiWords map[string]bool

	// Nearly every string of a recording occurs many times.
	texts, data memo

	mu      sync.Mutex
	numbers map[string]int
}

// Pseudonyms is for the secrets known now. Those that the set learns later are replaced only in a Secret's data.
func (s *Set) Pseudonyms() *Pseudonyms {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p := &Pseudonyms{
		leaves: map[string][]edit{}, credentials: maps.Clone(s.credentials), short: map[string]bool{},
		apiWords: map[string]bool{}, numbers: map[string]int{},
	}
	for value := range s.public.all {
		p.public.add(value)
	}
	structured := map[string]bool{}
	for value := range s.values {
		for _, credential := range credentialsOf(value, settingsOf(value)) {
			p.credentials[credential] = true
		}
		if isFile(value) {
			for _, part := range append(strings.Split(value, "\n"), value) {
				part = strings.TrimSpace(part)
				structured[part], structured[strings.ReplaceAll(part, " ", "+")] = true, true
			}
		}
	}
	for part := range s.parts.all {
		switch {
		case p.public.has(part):
		case isAPIWord(part):
			p.apiWords[part] = true
		case s.short[part]:
			p.short[part] = true
		case isFile(part) || structured[part] && !p.credentials[part]:
			p.parts.add(part)
			p.leaves[part] = p.leavesOf(part)
		default:
			if p.parts.add(part); s.values[part] {
				p.values.add(part)
			}
		}
	}
	return p
}

// Text replaces every secret in text.
func (p *Pseudonyms) Text(text string) string {
	return p.texts.get(text, func() string { return p.apply(text, p.editsOf(text)) })
}

// secretText is [Pseudonyms.Text] for a text that is secret as a whole, whether or not the set knows it.
func (p *Pseudonyms) secretText(text string) string {
	edits := p.find(text, maxLayers)
	switch value := strings.TrimSpace(text); {
	case value == "" || p.public.has(value):
	case isFile(value):
		edits = append(edits, p.leavesOf(text)...)
	case len(p.leaves[value]) > 0 && len(value) >= shortest: // it is a line of another file, and was found as that
	default:
		start := strings.Index(text, value)
		edits = append(edits, edit{start: start, end: start + len(value), value: value})
	}
	return p.apply(text, edits)
}

// An edit replaces a range of a text.
type edit struct {
	start, end int
	// value is the secret in the range, without its escapes.
	value string
	// with, if set, is written instead of the placeholder of value.
	with string
}

func replacing(text string, start, end int) edit {
	return edit{start: start, end: end, value: text[start:end]}
}

func (p *Pseudonyms) editsOf(text string) []edit {
	if p.short[text] {
		return []edit{replacing(text, 0, len(text))}
	}
	return p.find(text, maxLayers)
}

// find looks where [search] does. Of two edits of one range, the one that is to be applied comes first.
func (p *Pseudonyms) find(text string, layers int) (edits []edit) {
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) { // as in last-applied-configuration
		edits = p.editsOfEmbedded(text)
	}
	if layers == 0 {
		return append(edits, p.findPlain(text)...)
	}
	return slices.Concat(edits, p.findEscaped(text, layers), p.findPlain(text), p.findEncoded(text, layers))
}

func (p *Pseudonyms) findPlain(text string) (edits []edit) {
	for _, m := range append(p.parts.find(text), findQuoted(p.short, text)...) {
		if isSpared(&p.public, text, m) {
			continue
		}
		leaves, structured := p.leaves[m.value]
		if !structured {
			edits = append(edits, replacing(text, m.start, m.end))
		}
		for _, leaf := range leaves {
			switch leaf.start, leaf.end = m.start+leaf.start, m.start+leaf.end; {
			case leaf.start >= m.end: // the text has only the beginning of the file
			case leaf.end > m.end:
				edits = append(edits, replacing(text, leaf.start, m.end))
			case leaf.end < m.end || !p.beginsAnotherValue(text, leaf):
				edits = append(edits, leaf)
			}
		}
	}
	return edits
}

var restOfValue = regexp.MustCompile(`^[-._]?[A-Za-z0-9]`)

// beginsAnotherValue keeps "replicas: 14" whole where a secret file has the line "replicas: 1".
func (p *Pseudonyms) beginsAnotherValue(text string, leaf edit) bool {
	return restOfValue.MatchString(text[leaf.end:]) &&
		(len(leaf.value) < shortest || number.MatchString(leaf.value) || isSpared(&p.public, text, match{leaf.start, leaf.end, leaf.value}))
}

func (p *Pseudonyms) findEscaped(text string, layers int) (edits []edit) {
	for _, escapes := range escapings {
		plain, origin := escapes.undo(text)
		if origin == nil {
			continue
		}
		for _, e := range p.find(plain, layers-1) {
			unescaped := plain[e.start:e.end]
			e.start, e.end = origin[e.start], origin[e.end]
			// Whoever reads a quoted string gets the secret itself. Elsewhere a%2Fb is another value than a/b.
			if quoted := escapes.lead == '\\' && strings.Contains(text[:e.start], `"`); !quoted && text[e.start:e.end] != unescaped {
				e = replacing(text, e.start, e.end)
			}
			edits = append(edits, e)
		}
	}
	return edits
}

func (p *Pseudonyms) findEncoded(text string, layers int) []edit {
	var opaque, encoded []edit
	for _, b := range slices.Concat(base64Blocks(text), hexBlocks(text), byteLists(text)) {
		whole, inner := replacing(text, b.start, b.end), p.find(b.plain, layers-1)
		zipped := strings.HasPrefix(b.plain, gzipMagic)
		switch {
		case len(inner) == 0 && !zipped:
		case toBase64(b.plain) != whole.value:
			if len(inner) > 0 {
				opaque = append(opaque, whole)
			}
		default:
			safe := p.apply(b.plain, inner)
			if zipped && p.parts.has(strings.TrimSpace(b.plain)) {
				safe = p.secretBytes(b.plain)
			} else if zipped && len(inner) == 0 {
				safe, _ = insideGzip(b.plain, p.Text)
			}
			if whole.with = toBase64(safe); safe != b.plain {
				encoded = append(encoded, whole)
			}
		}
	}
	return append(opaque, encoded...)
}

// secretBytes is [Pseudonyms.secretText] for bytes that may be compressed.
func (p *Pseudonyms) secretBytes(raw string) string {
	if safe, zipped := insideGzip(raw, p.secretText); zipped {
		return safe
	}
	return p.secretText(raw)
}

// secretData replaces a value of a Secret's data.
func (p *Pseudonyms) secretData(encoded string) string {
	return p.data.get(encoded, func() string {
		raw, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return p.secretText(encoded)
		}
		return toBase64(p.secretBytes(string(raw)))
	})
}

// apply drops an edit that lies inside another, and makes one of those that overlap.
func (p *Pseudonyms) apply(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	sortEdits(edits)
	var safe strings.Builder
	safe.Grow(len(text))
	done := 0
	for i := 0; i < len(edits); {
		e := edits[i]
		for i++; i < len(edits) && edits[i].start < e.end; i++ {
			if edits[i].end > e.end {
				e = replacing(text, e.start, edits[i].end)
			}
		}
		if e.with == "" {
			e.with = p.pseudonym(e.value)
		}
		safe.WriteString(text[done:e.start])
		safe.WriteString(e.with)
		done = e.end
	}
	safe.WriteString(text[done:])
	return safe.String()
}

// sortEdits orders by start, and the longest first.
func sortEdits(edits []edit) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
}

// A memo remembers what became of each text. The zero memo is empty.
type memo struct {
	mu   sync.RWMutex
	done map[string]string
}

func (m *memo) get(text string, compute func() string) string {
	m.mu.RLock()
	result, found := m.done[text]
	m.mu.RUnlock()
	if found {
		return result
	}
	// The text may be a slice of a large document, which must not be kept alive.
	if result, text = compute(), strings.Clone(text); result == text {
		result = text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.done == nil {
		m.done = map[string]string{}
	}
	m.done[text] = result
	return result
}
