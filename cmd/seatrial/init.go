package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/acto"
	"github.com/seatrial/seatrial/internal/discover"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/validation"
)

const madeSample = "seatrial-sample.yaml"

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a seatrial.yaml for a project",
		Long: `Find the manifests, the main package and a sample in DIR, and write them to a
commented seatrial.yaml, with the other candidates. Flags take the place of the
search. No file is overwritten.`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := projectFlags(cmd.Flags())
	fromActo := cmd.Flags().String("from-acto", "", "Acto's config `FILE` to carry over")
	cmd.ValidArgsFunction = completeFolders
	completeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return initialise(cmd, append(args, ".")[0], *fromActo, flags.Resolved("."))
	}
	return cmd
}

func initialise(cmd *cobra.Command, dir, fromActo string, flags project.Config) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: no such directory", dir)
	}
	file := filepath.Join(dir, project.ConfigName)
	if _, err := os.Lstat(file); err == nil {
		return wouldOverwrite(file)
	}
	var config project.Config
	var remarks []string
	if fromActo != "" {
		imported, err := acto.Read(fromActo, dir)
		if err != nil {
			return err
		}
		config = imported.Config
		for _, left := range imported.Left {
			remarks = append(remarks, "not carried over from Acto: "+left)
			cmd.Println(report.Plain(remarks[len(remarks)-1]))
		}
	}
	config.Version = project.ConfigVersion
	layout, err := discover.Survey(dir, config.Overridden(flags))
	if err != nil {
		return err
	}
	said := layout.Summary()

	// The file is written even so, since it is where the fix goes.
	p, unusable := project.Load(layout.Config)
	if unusable == nil && len(layout.Config.Samples) == 0 {
		sample := filepath.Join(layout.Dir, madeSample)
		if err := writeSamples(sample, p.Samples); err != nil {
			return err
		}
		layout.Config.Samples = []string{sample}
		said = append(said, "wrote "+filepath.Join(dir, madeSample)+" from the schema, since no sample was found")
	}
	known := project.SecretsOf(layout.Config)
	if unusable == nil {
		known = p.Secrets()
	}
	if safe, changed := layout.Config.WithoutSecrets(known); changed {
		layout.Config, said = safe, append(said, "secret values of --set are written as "+secret.Masked+"; pass them to each run")
	}
	if err := create(file, layout.Commented(remarks)); err != nil {
		return err
	}
	for _, line := range slices.Concat(said, []string{"wrote " + file}) {
		cmd.Println(report.Plain(line))
	}
	if unusable != nil {
		return unusable
	}
	return p.CheckManifests(validation.Create)
}

func writeSamples(file string, samples []project.Sample) error {
	text := []byte("# Made from the schema, with only what it requires. Add what your users would set.\n")
	for _, sample := range samples {
		encoded, err := yaml.Marshal(sample.Object)
		if err != nil {
			return err
		}
		text = slices.Concat(text, []byte("---\n"), encoded)
	}
	return create(file, text)
}

func create(file string, content []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return wouldOverwrite(file)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}

func wouldOverwrite(file string) error {
	return fmt.Errorf("%s exists, and init overwrites nothing; edit it, or move it away", file)
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of seatrial.yaml",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Print(project.ConfigSchema) },
	}
}
