package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

func newVerifyCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "verify",
		Short:   "Check the log, and the read models against it",
		Long:    "Check the log's integrity, its seqs and turn rules, and that the read models equal a fresh fold.\nThe exit status is 1 if anything is wrong.",
		Example: "  turnlog verify",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := ask(cmd, "ui/history.verify", params{})
			if err != nil {
				return err
			}
			verdict, err := present(cmd, result, func(out *term.Printer, v domain.Verdict) {
				out.Line(term.Plain, "Checked %s and %s: %s.", term.Count(v.Sessions, "session"), term.Count(v.Events, "event"), term.Count(len(v.Faults), "fault"))
			})
			if err != nil || len(verdict.Faults) == 0 {
				return err
			}
			for _, fault := range verdict.Faults {
				if fault.SessionID != "" {
					fault.Message = "session " + fault.SessionID + ": " + fault.Message
				}
				warn("%s", term.OneLine(fault.Message))
			}
			return fmt.Errorf("found %s; `turnlog rebuild` mends the read models, and a backup replaces a damaged log", term.Count(len(verdict.Faults), "fault"))
		},
	})
}

func newRebuildCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "rebuild",
		Short:   "Make the read models and the search index again from the log",
		Example: "  turnlog rebuild",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askAndPresent(cmd, "ui/history.rebuild", params{}, func(out *term.Printer, rebuilt map[string]int64) {
				out.Line(term.Plain, "Rebuilt the read models from %s.", term.Count(rebuilt["events"], "event"))
			})
		},
	})
}

func newBackupCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the log to a new file",
		Long: `Write a consistent copy of the log to a new file, also during a turn.

To restore it: run "turnlog stop", move log.db, log.db-wal and log.db-shm out of the data
folder, and copy the backup there as log.db.`,
		Example: `  turnlog backup "turnlog-$(date +%F).db"`,
		Args:    filledArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			return askAndPresent(cmd, "ui/history.backup", params{"path": path}, func(out *term.Printer, _ any) {
				out.Line(term.Plain, "Backed up the log to %s", path)
			})
		},
	})
}
