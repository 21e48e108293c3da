package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/report"
)

// clearsOut has a command remove the earlier report under --out before anything can fail, its own command line included.
func clearsOut(cmd *cobra.Command) *cobra.Command {
	flag, checkArgs := cmd.Flags().Lookup("out"), cmd.Args
	clearOut := func(out string, args []string) error {
		if cmd.Name() == "merge" && isAmong(out, args) { // the report there is its input
			return nil
		}
		return report.Clear(out)
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return errors.Join(checkArgs(cmd, args), clearOut(flag.Value.String(), args))
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return errors.Join(err, clearOut(findOut(os.Args[1:], flag.DefValue)))
	})
	return cmd
}

// findOut reads --out from a command line whose parsing has stopped at a bad flag.
func findOut(words []string, fallback string) (out string, others []string) {
	out = fallback
	for i, word := range words {
		if value, is := strings.CutPrefix(word, "--out="); is {
			out = value
		} else if i > 0 && words[i-1] == "--out" {
			out = word
		} else {
			others = append(others, word)
		}
	}
	return out, others
}

func isAmong(dir string, dirs []string) bool {
	info, _ := os.Stat(dir)
	return slices.ContainsFunc(dirs, func(other string) bool {
		otherInfo, _ := os.Stat(other)
		return os.SameFile(info, otherInfo)
	})
}
