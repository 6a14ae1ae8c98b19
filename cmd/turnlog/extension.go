package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"turnlog/gateway/panel"
)

func newExtensionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "extension DIR",
		Short: "Write the Chrome side panel extension to a folder",
		Args:  filledArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := panel.WriteExtension(args[0]); err != nil {
				return err
			}
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), `Wrote the extension to %s

1. Open chrome://extensions and turn on Developer mode.
2. Choose "Load unpacked" and pick that folder.
3. Click turnlog's toolbar icon, and paste the link that "turnlog open --print" prints.
`, dir)
			return err
		},
	}
}
