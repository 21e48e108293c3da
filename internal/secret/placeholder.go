package secret

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/internal/volatile"
)

// Placeholders have a fixed width, so that none contains another. A number stays exact as a float64.
const (
	textPlaceholder   = "masked%07dx"
	numberPlaceholder = "99999999%07d"
	uuidPlaceholder   = "00000000-0000-4000-8000-%012d"
)

var placeholderShape = regexp.MustCompile(`masked\d{7}x|99999999\d{7}|00000000-0000-4000-8000-\d{12}`)

var number = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// pseudonym returns what is written in place of a secret that is no file.
func (p *Pseudonyms) pseudonym(value string) string {
	const shortestDecoded = 16 // as in package compare: shorter words are base64 by accident
	if raw, err := base64.StdEncoding.DecodeString(value); err == nil && len(value) >= shortestDecoded {
		if plain := string(raw); toBase64(plain) == value && (isText(plain) || strings.HasPrefix(plain, gzipMagic)) {
			return toBase64(p.secretBytes(plain))
		}
	}
	var row strings.Builder
	done := 0
	// A hyphen keeps the word boundaries around a piece that stays readable.
	afterReadable := false
	write := func(piece string, readable bool) {
		if row.Len() > 0 && (readable || afterReadable) {
			row.WriteByte('-')
		}
		row.WriteString(piece)
		afterReadable = readable
	}
	for _, piece := range p.piecesOf(value) {
		if piece.start < done {
			continue
		}
		if piece.start > done {
			write(p.placeholder(value[done:piece.start]), false)
		}
		if done = piece.end; piece.with != "" {
			write(piece.with, true)
		} else {
			write(p.pseudonym(piece.value), false)
		}
	}
	if done < len(value) {
		write(p.placeholder(value[done:]), false)
	}
	return row.String()
}

// piecesOf returns, in order, what a check may look for inside a secret. A piece that stays readable has it in with.
func (p *Pseudonyms) piecesOf(value string) (pieces []edit) {
	if !isText(value) || number.MatchString(value) {
		return nil
	}
	keep := func(start, end int) { pieces = append(pieces, edit{start: start, end: end, with: value[start:end]}) }
	replace := func(start, end int) {
		if end-start < len(value) {
			pieces = append(pieces, replacing(value, start, end))
		}
	}
	for _, at := range append(volatile.Time.FindAllStringIndex(value, -1), volatile.Address.FindAllStringIndex(value, -1)...) {
		keep(at[0], at[1])
	}
	if !p.credentials[value] { // the password postgres-123 must not show the spared name postgres
		for _, m := range p.publicWordsIn(value) {
			keep(m.start, m.end)
		}
		for _, m := range p.values.find(value) {
			replace(m.start, m.end)
		}
		// Lines that differ only in a generated word, as in "ann on >Xk29dkq7", keep a common beginning and so their order.
		for _, at := range word.FindAllStringIndex(value, -1) {
			if strings.Contains(value, " ") && looksGenerated(value[at[0]:at[1]]) && !volatile.UID.MatchString(value[at[0]:at[1]]) {
				replace(at[0], at[1])
			}
		}
	}
	for _, at := range volatile.UID.FindAllStringIndex(value, -1) {
		replace(at[0], at[1])
	}
	sortEdits(pieces)
	return pieces
}

// publicWordsIn finds the spared values that are whole words of a secret, and that need no escapes.
func (p *Pseudonyms) publicWordsIn(value string) (found []match) {
	isBoundary := func(at int) bool { return at < 0 || at >= len(value) || !isAlphanumeric(value[at]) }
	for _, m := range p.public.find(value) {
		if value[m.start:m.end] == m.value && isBoundary(m.start-1) && isBoundary(m.end) && !strings.ContainsAny(m.value, "\"\\\n") &&
			(!looksGenerated(m.value) || len(p.parts.find(m.value)) == 0) { // a name such as job-Xk29dkq7 may hold a password
			found = append(found, m)
		}
	}
	for start, end := range runs(value, isAlphanumeric, shortestWhole) { // too short for the index, as a port is
		if end-start < shortest && p.public.has(value[start:end]) {
			found = append(found, match{start, end, value[start:end]})
		}
	}
	return found
}

func (p *Pseudonyms) placeholder(value string) string {
	format := textPlaceholder
	if number.MatchString(value) {
		format = numberPlaceholder
	} else if volatile.UID.FindString(value) == value {
		format = uuidPlaceholder
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.numbers[value] == 0 {
		p.numbers[strings.Clone(value)] = len(p.numbers) + 1
	}
	return fmt.Sprintf(format, p.numbers[value])
}
