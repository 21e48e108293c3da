package supervisor

import (
	"errors"
	"os"
)

func restrictThread(r request) (listener *os.File, err error) {
	if r.Ruleset || r.Unprivileged || len(r.Filter) > 0 {
		return nil, errors.New("only Linux has Landlock and seccomp")
	}
	return nil, nil
}
