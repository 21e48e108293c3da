package project

import (
	"fmt"
	"strings"
)

// A Policy lists the checks that a project skips and the findings that it accepts. Each entry has a reason, which reports show.
type Policy struct {
	// Skip has the checks that are switched off, by name.
	Skip map[string]string `json:"skip,omitempty"`
	// Accept has the findings that fail no run, by id.
	Accept map[string]string `json:"accept,omitempty"`
}

func (p Policy) validate(text []byte) error {
	for key, reasons := range map[string]map[string]string{"skip": p.Skip, "accept": p.Accept} {
		for name, reason := range reasons {
			if strings.TrimSpace(reason) == "" {
				return fmt.Errorf("%s%s under %s has no reason; write it after the colon", lineOf(text, name), name, key)
			}
		}
	}
	return nil
}
