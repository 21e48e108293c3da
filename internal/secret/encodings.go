package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// search applies find to text, and to what it decodes to. Listing the encodings of each secret would not
// do: every library escapes other characters, and base64 depends on what comes before the secret.
func search(text string, find func(string) []match) []match {
	return searchLayers(text, find, maxLayers)
}

// maxLayers is how many nested encodings are undone, as for a URL in JSON in a quoted log line.
const maxLayers = 3

func searchLayers(text string, find func(string) []match, layers int) []match {
	found := find(text)
	if layers == 0 {
		return found
	}
	for _, e := range escapings {
		if plain, origin := e.undo(text); origin != nil {
			for _, m := range searchLayers(plain, find, layers-1) {
				found = append(found, match{origin[m.start], origin[m.end], m.value})
			}
		}
	}
	// A block is masked whole, since the characters at the edges of a secret hold some of its bits.
	for _, b := range slices.Concat(base64Blocks(text), hexBlocks(text), byteLists(text)) {
		for _, m := range searchLayers(b.plain, find, layers-1) {
			found = append(found, match{b.start, b.end, m.value})
		}
	}
	return found
}

// An escaping is a way to escape single characters: %2F, \n or &amp;.
type escaping struct {
	lead byte
	// read decodes the escape with which text begins, and returns its length, or 0 if it is none.
	read func(text string) (plain string, length int)
}

var escapings = []escaping{{'%', readPercent}, {'\\', readBackslash}, {'&', readEntity}}

// undo unescapes text. origin has the offset in text of each byte of plain, and then len(text). It is nil if text has no escape.
func (e escaping) undo(text string) (plain string, origin []int) {
	if strings.IndexByte(text, e.lead) < 0 {
		return text, nil
	}
	decoded, origin := make([]byte, 0, len(text)), make([]int, 0, len(text)+1)
	for at := 0; at < len(text); {
		piece, length := text[at:at+1], 1
		if text[at] == e.lead {
			if read, n := e.read(text[at:]); n > 0 {
				piece, length = read, n
			}
		}
		for i := range len(piece) {
			decoded, origin = append(decoded, piece[i]), append(origin, at)
		}
		at += length
	}
	if len(decoded) == len(text) {
		return text, nil
	}
	return string(decoded), append(origin, len(text))
}

func readPercent(text string) (string, int) {
	const length = len("%2F")
	plain, err := hex.DecodeString(text[1:min(length, len(text))])
	if err != nil || len(plain) == 0 {
		return "", 0
	}
	return string(plain), length
}

// readBackslash knows the escapes of Go, JSON, Python and the shell.
func readBackslash(text string) (string, int) {
	if len(text) > 1 && strings.ContainsRune(` !"#$&'()*,/:;<=>?[]{|}`+"`", rune(text[1])) {
		return text[1:2], 2
	}
	switch r, multibyte, rest, err := strconv.UnquoteChar(text, '"'); {
	case err == nil && multibyte:
		return string(r), len(text) - len(rest)
	case err == nil:
		return string([]byte{byte(r)}), len(text) - len(rest)
	}
	const pair = len(`\ud83d\ude00`)
	var plain string
	if len(text) >= pair && json.Unmarshal([]byte(`"`+text[:pair]+`"`), &plain) == nil {
		return plain, pair
	}
	return "", 0
}

var entity = regexp.MustCompile(`^&#?\w{2,6};`)

func readEntity(text string) (string, int) {
	found := entity.FindString(text)
	return html.UnescapeString(found), len(found)
}

// A block is a stretch of text that is encoded as a whole.
type block struct {
	start, end int
	plain      string
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/")

// runs yields the start and the end of each stretch of such characters that is long enough.
func runs(text string, belongs func(byte) bool, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && belongs(text[end]); {
				end++
			}
			if end-start >= least && !yield(start, end) {
				return
			}
		}
	}
}

// base64Blocks decodes each long word from its first four offsets, since the base64 may follow a prefix, as in auth-dXNlcg.
func base64Blocks(text string) (blocks []block) {
	least := base64.RawStdEncoding.EncodedLen(shortest)
	for start, end := range runs(text, isBase64, least) {
		word := toStandardAlphabet.Replace(text[start:end])
		padded := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[end:], "="), "="))
		for skip := 0; skip < 4 && len(word)-skip >= least; skip++ {
			plain, _ := base64.RawStdEncoding.DecodeString(word[skip:]) // it returns what comes before a stray last character
			blocks = append(blocks, block{start, padded, string(plain)})
		}
	}
	return blocks
}

func hexBlocks(text string) (blocks []block) {
	for start, end := range runs(text, isHex, hex.EncodedLen(shortest)) {
		for skip := range 2 {
			plain, _ := hex.DecodeString(text[start+skip : end]) // as with base64
			blocks = append(blocks, block{start, end, string(plain)})
		}
	}
	return blocks
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' }

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

var byteList = regexp.MustCompile(`\[\d{1,3}( \d{1,3}){5,}\]`)

// byteLists decodes what Go's %v makes of a Secret's data.
func byteLists(text string) (blocks []block) {
	for _, at := range byteList.FindAllStringIndex(text, -1) {
		var plain []byte
		for number := range strings.FieldsSeq(text[at[0]+1 : at[1]-1]) {
			n, _ := strconv.Atoi(number) // it is digits
			plain = append(plain, byte(n))
		}
		blocks = append(blocks, block{at[0], at[1], string(plain)})
	}
	return blocks
}

func toBase64(plain string) string { return base64.StdEncoding.EncodeToString([]byte(plain)) }

// fromBase64 decodes a value that is the base64 of a text.
func fromBase64(value string) (plain string, is bool) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	plain = string(decoded)
	return plain, err == nil && len(plain) >= shortest && isText(plain)
}

func isText(value string) bool {
	return utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
