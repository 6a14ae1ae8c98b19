package term

import (
	"slices"
	"strconv"
	"strings"

	"turnlog/domain"
)

// Dialog puts one of an agent's questions to the user, a line at a time.
type Dialog interface {
	// Prompt says what to type next.
	Prompt() string
	// Take reads a line. done is false while more lines are needed.
	Take(line string) (answer domain.Answer, done bool)
}

type permissionDialog struct{ request *domain.PermissionRequest }

// AskPermission writes a request, with all that the call would do.
func (c *Conversation) AskPermission(request domain.PermissionRequest) Dialog {
	asked := request.ToolCall
	fields := domain.ToolFields{
		Title: asked.Title, Name: asked.Name, Kind: asked.Kind, Content: asked.Content, Locations: asked.Locations, Raw: domain.RawIO{Input: asked.RawInput},
	}
	c.Note(Yellow, "? Permission: %s", titleOf(fields))
	// A model writes the title, so it may not be what the call does.
	subject, named := domain.SubjectOf(fields)
	if subject.Command != "" {
		c.Note(Bold, "%s", indent("  $ ", subject.Command))
	}
	if subject.Dir != "" {
		c.Note(Plain, "%s", indent("  in ", subject.Dir))
	}
	for _, place := range append(subject.Paths, subject.URL) {
		hasDiff := slices.ContainsFunc(asked.Content, func(piece domain.ToolContent) bool { diff, _ := piece.Diff(); return diff.Path == place })
		if place != "" && !hasDiff {
			c.Note(Bold, "%s", indent("  ", place))
		}
	}
	if !named && len(asked.RawInput) > len("{}") {
		c.showOutput(string(asked.RawInput), true)
	}
	c.showOutput(outputOf(asked.Content), true)
	c.showDiffs(c.call(asked.ToolCallID), asked.Content)
	for i, option := range request.Options {
		c.Note(Plain, "  %d. %s (%s)", i+1, OneLine(option.Name), OneLine(strings.ReplaceAll(option.Kind, "_", " ")))
	}
	return permissionDialog{&request}
}

func (d permissionDialog) Prompt() string {
	if d.request.OptionOfKind(domain.AllowOnce) != nil {
		return "Choose a number, y to allow once, or n to reject:"
	}
	return "Choose a number, or n to reject:"
}

func (d permissionDialog) Take(line string) (answer domain.Answer, done bool) {
	switch number, _ := strconv.Atoi(line); {
	case IsYes(line):
		if allow := d.request.OptionOfKind(domain.AllowOnce); allow != nil {
			answer.Outcome, done = domain.Selected(allow.OptionID), true
		}
	case isNo(line):
		answer.Outcome, done = d.request.Refusal(), true
	case number >= 1 && number <= len(d.request.Options):
		answer.Outcome, done = domain.Selected(d.request.Options[number-1].OptionID), true
	}
	return answer, done
}

// IsYes reports whether a line agrees.
func IsYes(line string) bool { return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes") }

func isNo(line string) bool { return strings.EqualFold(line, "n") || strings.EqualFold(line, "no") }
