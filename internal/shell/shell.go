// Package shell quotes users' text for the commands that seatrial prints.
package shell

import (
	"regexp"
	"strings"
)

var safe = regexp.MustCompile(`^[\w./@%+=:,-]+$`)

// Word is text as one word of a POSIX shell.
func Word(text string) string {
	if safe.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Path is a [Word] that no command takes for a flag.
func Path(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Word(path)
}
