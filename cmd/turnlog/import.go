package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/eventstore/importer"
)

func newImportCommand() *cobra.Command {
	var request struct {
		domain.ImportRequest
		Env map[string]string `json:"env"`
	}
	cmd := withJSON(&cobra.Command{
		Use:   "import [KIND [PATH]]",
		Short: "Bring in other programs' sessions",
		Long: `Import the history of one program, or with no KIND, of all that are found in their usual
folders. PATH is that program's data folder, or one file in it. A second run adds only what is new.

KIND is one of: ` + strings.Join(importer.Kinds, ", ") + ".",
		Example: `  turnlog import --dry-run
  turnlog import claude --since 30d --cwd .
  turnlog import turnlog session.jsonl`,
		Args: filledArgs(0, 2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return importer.Kinds, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Env = callerEnv(); len(args) > 0 {
				if request.Kind = strings.ToLower(args[0]); !slices.Contains(importer.Kinds, request.Kind) {
					return usageError("%q is no kind of history; name one of %s, and then the path if it is not the usual one", args[0], strings.Join(importer.Kinds, ", "))
				}
			}
			if len(args) > 1 {
				if request.Path, err = filepath.Abs(args[1]); err != nil {
					return err
				}
			}
			result, err := ask(cmd, "ui/history.import", request)
			if err != nil {
				return err
			}
			report, err := present(cmd, result, func(out *term.Printer, report domain.ImportReport) { describeImport(out, report, request.DryRun) })
			if err != nil {
				return err
			}
			problems := 0
			for _, source := range report.Sources {
				for _, problem := range source.Problems {
					warn("%s: %s", term.OneLine(problem.Path), term.OneLine(problem.Message))
					problems++
				}
			}
			if problems > 0 {
				return fmt.Errorf("the import met %s, named above; all else was read", term.Count(problems, "problem"))
			}
			return nil
		},
	})
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would be added")
	cmd.Flags().Var(momentFlag{value: &request.Since}, "since", "only the sessions active since this date or age, such as 2026-12-31 or 30d")
	folderFlag(cmd, &request.Cwd, "only the sessions in or under this `folder`")
	return cmd
}

func describeImport(out *term.Printer, report domain.ImportReport, dryRun bool) {
	verb := "added"
	if dryRun {
		verb = "would add"
	}
	if len(report.Sources) == 0 {
		out.Line(term.Plain, "Found no history in the usual folders. To name one: turnlog import KIND PATH")
	}
	for _, source := range report.Sources {
		out.Line(term.Bold, "%s: %s", source.Kind, term.OneLine(source.Path))
		out.Line(term.Plain, "  %s %s (%s, %s)", verb, term.Count(source.Sessions, "session"), term.Count(source.Turns, "turn"), term.Count(source.Events, "event"))
		note := func(count int, text string) {
			if count > 0 {
				out.Line(term.Plain, "  %s %s", term.Count(count, "session"), text)
			}
		}
		note(source.Unchanged, "unchanged")
		note(source.Deleted, "deleted here before, and left out")
		note(source.Waiting, "with a turn that may still be running; a later import adds it")
	}
}
