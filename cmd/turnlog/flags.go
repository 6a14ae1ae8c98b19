package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"turnlog/domain"
)

// textFlag is a flag that cannot be blank, and whose text is checked as it is read.
type textFlag struct {
	value *string
	parse func(string) (string, error)
}

func (f textFlag) String() string { return *f.value }
func (f textFlag) Type() string   { return "string" }

func (f textFlag) Set(text string) (err error) {
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty")
	}
	*f.value, err = f.parse(text)
	return err
}

// folderFlag adds --cwd, as an absolute path.
func folderFlag(cmd *cobra.Command, folder *string, usage string) {
	cmd.Flags().Var(textFlag{folder, filepath.Abs}, "cwd", usage)
	_ = cmd.MarkFlagDirname("cwd")
}

// choiceFlag adds a flag that takes one of some words; the first is the default.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	cmd.Flags().Var(textFlag{value, func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return "", fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
		return text, nil
	}}, name, usage+": "+strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// momentFlag takes an age, a local date or an RFC 3339 time.
type momentFlag struct {
	value *domain.Time
	// endOfDay makes a date stand for its last moment.
	endOfDay bool
}

func (f momentFlag) String() string { return "" }
func (f momentFlag) Type() string   { return "when" }

func (f momentFlag) Set(text string) error {
	moment, ok := f.parse(strings.TrimSpace(text))
	if !ok {
		return errors.New("give an age such as 12h, 30d or 2w, a date such as 2026-12-31, or an RFC 3339 time")
	}
	// 0 would mean that the flag is absent.
	*f.value = max(1, domain.TimeOf(moment))
	return nil
}

func (f momentFlag) parse(text string) (time.Time, bool) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, true
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		if f.endOfDay {
			day = day.AddDate(0, 0, 1).Add(-time.Millisecond)
		}
		return day, true
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if number, found := strings.CutSuffix(text, unit); found {
			count, err := strconv.ParseUint(number, 10, 20)
			return time.Now().AddDate(0, 0, -int(count)*days), err == nil
		}
	}
	age, err := time.ParseDuration(text)
	return time.Now().Add(-age), err == nil && age >= 0
}

// localTime is a moment as tables show it.
func localTime(at domain.Time) string { return at.Std().Local().Format("2006-01-02 15:04") }
