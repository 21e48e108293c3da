package report

import (
	"encoding/json"
	"strings"

	"github.com/seatrial/seatrial/internal/finding"
)

// A side is one of two values, cut around the stretch in which they differ.
type side struct {
	Before, Differs, After string
	// Remark is set if the text stands for no value, as "(absent)" does.
	Remark bool
}

// sideBySide returns what was wanted and what was got, in full.
func sideBySide(o finding.Object) [2]side {
	want, got := sideOf(o.Want), sideOf(o.Got)
	if want.Remark || got.Remark {
		return [2]side{want, got}
	}
	a, b := []rune(want.Differs), []rune(got.Differs)
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	cut := func(text []rune) side {
		return side{Before: string(text[:head]), Differs: string(text[head : len(text)-tail]), After: string(text[len(text)-tail:])}
	}
	return [2]side{cut(a), cut(b)}
}

func sideOf(v any) side {
	text, isText := v.(string)
	switch {
	case v == nil || isText && remark.MatchString(text):
		return side{Differs: value(v), Remark: true}
	case isText: // the quotes tell "1" from 1, and show an empty string
		return side{Differs: `"` + Plain(text) + `"`}
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v) // it was decoded from JSON
	return side{Differs: Plain(strings.TrimSpace(encoded.String()))}
}
