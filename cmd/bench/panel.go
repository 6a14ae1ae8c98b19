package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// playwrightReport is the part of Playwright's JSON report that has the figures.
type playwrightReport struct {
	Suites []struct {
		Specs []struct {
			Title string
			OK    bool
			Tests []struct {
				Results []struct{ Stdout []struct{ Text string } }
			}
		}
	}
}

// panel runs the panel's own benchmark, which sets its goals and prints its figures.
func panel(b *bench) {
	path := filepath.Join(b.dir, "report.json")
	cmd := b.command("npm", "--prefix", b.panel, "run", "bench", "--", "--reporter=json")
	cmd.Env = append(os.Environ(), "TURNLOG_BIN="+b.turnlog, "PLAYWRIGHT_JSON_OUTPUT_FILE="+path)
	output, failure := cmd.CombinedOutput()
	var report playwrightReport
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &report, json.MatchCaseInsensitiveNames(true))
	}
	for _, suite := range report.Suites {
		for _, spec := range suite.Specs {
			r := b.add(fmt.Sprint(len(b.rows)+1), &row{missed: !spec.OK}).note("%s", spec.Title)
			for _, test := range spec.Tests {
				for _, result := range test.Results {
					for _, printed := range result.Stdout {
						r.note("%s", strings.TrimSpace(printed.Text))
					}
				}
			}
		}
	}
	if len(b.rows) == 0 {
		b.check(fmt.Errorf("`npm run bench` measured nothing: %w\n%s", errors.Join(failure, err), output))
	}
}
