package render

import (
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
)

// An Assignment is one key=value of an entry of --set, which may have several.
type Assignment string

// Assignments splits an entry at the commas that are neither escaped nor inside a list.
func Assignments(entry string) (all []Assignment) {
	start, inList := 0, false
	for i := 0; i < len(entry); i++ {
		switch c := entry[i]; {
		case c == '\\':
			i++
		case c == '{' && i-start == len(Assignment(entry[start:]).Key())+1:
			inList = true
		case c == '}':
			inList = false
		case c == ',' && !inList:
			all, start = append(all, Assignment(entry[start:i])), i+1
		}
	}
	if start < len(entry) {
		all = append(all, Assignment(entry[start:]))
	}
	return all
}

// Key is as the user wrote it.
func (a Assignment) Key() string {
	for i := 0; i < len(a); i++ {
		switch a[i] {
		case '\\':
			i++
		case '=':
			return string(a[:i])
		}
	}
	return string(a)
}

// Value is as the user wrote it.
func (a Assignment) Value() string { return strings.TrimPrefix(string(a[len(a.Key()):]), "=") }

// Values are what the chart gets of it.
func (a Assignment) Values() map[string]any {
	values, _ := strvals.Parse(string(a)) // Chart says what is wrong with it
	return values
}
