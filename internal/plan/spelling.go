package plan

import "strings"

// Misspelt returns the choice that word is probably a typo of, if there is one.
func Misspelt(word string, choices []string) (meant string, found bool) {
	least := min(len(word)/3, 3) + 2
	for _, choice := range choices {
		if distance := editDistance(strings.ToLower(word), strings.ToLower(choice)); distance < least {
			meant, least = choice, distance
		}
	}
	return meant, meant != ""
}
