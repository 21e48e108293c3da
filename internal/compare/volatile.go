package compare

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/volatile"
)

const anyTime = "<time>"

func maskVolatile(text string) string {
	return replaceVolatile(text, func(_, mask string) string { return mask })
}

func replaceVolatile(text string, with func(found, mask string) string) string {
	replace := func(pattern *regexp.Regexp, mask string) {
		text = pattern.ReplaceAllStringFunc(text, func(found string) string { return with(found, mask) })
	}
	if strings.Count(text, "-") >= 2 {
		replace(volatile.UID, "<uid>")
		replace(volatile.Time, anyTime)
	}
	if strings.Contains(text, "24") {
		replace(volatile.Address, "<address>")
	}
	return text
}

// normalized cuts a time down to the part that stays when an operator parses it and prints it again.
func normalized(found, mask string) string {
	if mask != anyTime {
		return found
	}
	return strings.Replace(found[:len("2006-01-02 15:04:05")], " ", "T", 1)
}

// Sparing returns noise that does not mask the times, UIDs and addresses that the user wrote in these documents.
func (n Noise) Sparing(documents ...json.RawMessage) Noise {
	n.written = slices.Clone(n.written)
	for _, document := range documents {
		replaceVolatile(string(document), func(found, mask string) string {
			n.written = append(n.written, normalized(found, mask))
			return mask
		})
	}
	return n
}

// Forgetting returns the noise without what it has learned, so that it masks only times, UIDs and addresses.
func (n Noise) Forgetting() Noise { return Noise{written: n.written} }

// valueOf is what a leaf is compared by.
func (n Noise) valueOf(leaf Leaf) any {
	if leaf.unmasked == "" || len(n.written) == 0 {
		return leaf.Value
	}
	return replaceVolatile(leaf.unmasked, func(found, mask string) string {
		if slices.Contains(n.written, normalized(found, mask)) {
			return found
		}
		return mask
	})
}
