package domain

import (
	"cmp"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"
)

// Subject is exactly what a tool call would do, as far as a rule can tell.
// Titles are left out: a model writes them, and they can say anything.
type Subject struct {
	Kind    string `json:"kind"`
	Command string `json:"command,omitzero"`
	// Argv is set, beside Command, when the agent gave the command as a list.
	Argv []string `json:"argv,omitempty"`
	// Dir is the folder that the call names for its command.
	Dir   string   `json:"dir,omitzero"`
	Paths []string `json:"paths,omitempty"`
	URL   string   `json:"url,omitzero"`
}

// SubjectOf finds the command, paths or URL that a call's kind is about.
func SubjectOf(call ToolFields) (subject Subject, named bool) {
	subject.Kind = call.Kind
	var input map[string]any
	// Input that is no object names nothing.
	_ = json.Unmarshal(call.Raw.Input, &input, Lenient)
	text := func(name string) string { value, _ := input[name].(string); return value }
	switch call.Kind {
	case "execute":
		subject.Command, subject.Dir = cmp.Or(text("command"), text("cmd")), cmp.Or(text("cwd"), text("workdir"), text("dir_path"), text("directory"))
		words, arguments := slices.Concat(wordsOf(input["command"]), wordsOf(input["cmd"])), []string(nil)
		for _, name := range []string{"args", "arguments", "argv"} {
			arguments = append(arguments, wordsOf(input[name])...)
		}
		if len(words) > 0 && (subject.Command == "" || len(arguments) > 0) {
			subject.Argv = append(words, arguments...)
			subject.Command = quoteWords(subject.Argv)
		}
	case "fetch":
		subject.URL = text("url")
	case "read", "edit", "delete", "move", "search":
		subject.Paths = pathsOf(call, input)
	}
	return subject, subject.named()
}

// pathsOf lists every path that a call names, since a rule must cover them all.
func pathsOf(call ToolFields, input map[string]any) (paths []string) {
	var locations []struct {
		Path string `json:"path"`
	}
	_ = json.Unmarshal(call.Locations, &locations, Lenient)
	for _, location := range locations {
		paths = append(paths, location.Path)
	}
	for _, content := range call.Content {
		if diff, ok := content.Diff(); ok {
			paths = append(paths, diff.Path)
		}
	}
	for name, value := range input {
		name = strings.TrimSuffix(strings.ToLower(name), "s")
		if strings.HasSuffix(name, "path") || slices.Contains([]string{"file", "filename", "source", "destination"}, name) {
			paths = append(paths, wordsOf(value)...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// wordsOf returns a string, or the items of a list. What is no string stands as its JSON.
func wordsOf(value any) (words []string) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		word, isText := item.(string)
		if !isText {
			encoded, _ := json.Marshal(item, Lenient, json.Deterministic(true))
			word = string(encoded)
		}
		words = append(words, word)
	}
	return words
}

func quoteWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func (s Subject) named() bool { return s.Command != "" || len(s.Paths) > 0 || s.URL != "" }

func (s Subject) equal(other Subject) bool {
	return s.Kind == other.Kind && s.Command == other.Command && s.Dir == other.Dir && s.URL == other.URL &&
		slices.Equal(s.Argv, other.Argv) && slices.Equal(s.Paths, other.Paths)
}

func (s Subject) name() string {
	name := s.Kind + ": " + s.Command + quoteWords(s.Paths) + s.URL
	if s.Dir != "" {
		name += " (in " + s.Dir + ")"
	}
	return name
}

// Rule is a remembered answer. One whose Subject names nothing is only a
// record of what the agent remembers, and never matches.
type Rule struct {
	SessionID string `json:"sessionId"`
	Tool      string `json:"tool"`
	ProfileID string `json:"profileId"`
	Cwd       string `json:"cwd"`
	Subject
	// Decision is "allow" or "reject".
	Decision          string `json:"decision"`
	RememberedByAgent bool   `json:"rememberedByAgent"`
	CreatedAt         Time   `json:"createdAt"`
}

// Revocable reports whether turnlog applies the rule, and so can stop doing so.
func (r Rule) Revocable() bool { return r.named() }

// Rules holds the rules in force, oldest first. Its methods leave it unchanged.
type Rules []Rule

// With returns the rules after a permission_rule event.
func (rules Rules) With(e PermissionRule) Rules {
	rules = rules.Where(func(r Rule) bool { return r.SessionID != e.Rule.SessionID || r.Tool != e.Rule.Tool })
	if e.Revoked {
		return rules
	}
	return append(rules, e.Rule)
}

// Where returns the rules that match.
func (rules Rules) Where(matches func(Rule) bool) Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return !matches(r) })
}

// Match returns the newest rule for exactly this subject, profile and folder.
func (rules Rules) Match(profileID, cwd string, subject Subject) (Rule, bool) {
	for _, rule := range slices.Backward(rules) {
		if rule.named() && rule.ProfileID == profileID && rule.Cwd == cwd && rule.equal(subject) {
			return rule, true
		}
	}
	return Rule{}, false
}
