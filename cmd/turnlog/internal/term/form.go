package term

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"turnlog/domain"
)

// field is a property of an elicitation's schema.
type field struct {
	name        string
	required    bool
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Default     any    `json:"default"`
	choices
	Items choices `json:"items"`
}

type choices struct {
	Enum  []string `json:"enum"`
	OneOf []choice `json:"oneOf"`
	AnyOf []choice `json:"anyOf"`
}

type choice struct {
	Const string `json:"const"`
	Title string `json:"title"`
}

func (c choices) all() []choice {
	all := slices.Concat(c.OneOf, c.AnyOf)
	for _, value := range c.Enum {
		all = append(all, choice{Const: value})
	}
	return all
}

// fieldsOf returns a schema's properties in the order they were written.
func fieldsOf(schema jsontext.Value) (fields []field) {
	var object struct {
		Properties jsontext.Value `json:"properties"`
		Required   []string       `json:"required"`
	}
	_ = json.Unmarshal(schema, &object, domain.Lenient)
	in := jsontext.NewDecoder(bytes.NewReader(object.Properties), domain.Lenient)
	if _, err := in.ReadToken(); err != nil {
		return nil
	}
	for in.PeekKind() == '"' {
		token, _ := in.ReadToken()
		f := field{name: token.String()}
		value, err := in.ReadValue()
		if err != nil {
			break
		}
		// A property of an unknown shape is asked for as text.
		_ = json.Unmarshal(value, &f, domain.Lenient)
		f.required = slices.Contains(object.Required, f.name)
		fields = append(fields, f)
	}
	return fields
}

// parse reads a line as the field's value.
func (f field) parse(line string) (value any, ok bool) {
	switch f.Type {
	case "boolean":
		return IsYes(line), IsYes(line) || isNo(line)
	case "integer":
		number, err := strconv.ParseInt(line, 10, 64)
		return number, err == nil
	case "number":
		number, err := strconv.ParseFloat(line, 64)
		return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	case "array":
		var values []string
		for word := range strings.SplitSeq(line, ",") {
			value, ok := choose(f.Items.all(), strings.TrimSpace(word))
			if !ok {
				return nil, false
			}
			values = append(values, value)
		}
		return values, true
	}
	return choose(f.all(), line)
}

// choose takes a choice's number or value, and any text where there are no choices.
func choose(offered []choice, word string) (value string, ok bool) {
	if number, _ := strconv.Atoi(word); number >= 1 && number <= len(offered) {
		return offered[number-1].Const, true
	}
	return word, len(offered) == 0 || slices.ContainsFunc(offered, func(c choice) bool { return c.Const == word })
}

type formDialog struct {
	conversation *Conversation
	agreed       bool
	// left holds the fields that have yet to be filled in.
	left    []field
	content map[string]any
}

// AskInput writes an elicitation.
func (c *Conversation) AskInput(request domain.ElicitationRequest) Dialog {
	c.Note(Yellow, "%s", indent("? ", request.Message))
	if request.URL != "" {
		c.Note(Plain, "  Open %s", OneLine(request.URL))
		return &formDialog{conversation: c}
	}
	return &formDialog{conversation: c, left: fieldsOf(request.RequestedSchema), content: map[string]any{}}
}

func (d *formDialog) Prompt() string {
	if !d.agreed {
		return "Type y to go on, or n to decline:"
	}
	f := d.left[0]
	hint := cmp.Or(map[string]string{"boolean": "y or n", "integer": "a whole number", "number": "a number", "array": "numbers, with commas"}[f.Type], "text")
	if len(f.all()) > 0 {
		hint = "a number"
	}
	if f.Default != nil {
		hint += fmt.Sprintf("; empty for %v", f.Default)
	} else if !f.required {
		hint += "; optional"
	}
	return OneLine(fmt.Sprintf("%s (%s):", cmp.Or(f.Title, f.name), hint))
}

func (d *formDialog) Take(line string) (answer domain.Answer, done bool) {
	switch {
	case d.agreed:
		if !d.fill(line) {
			return answer, false
		}
	case isNo(line):
		return domain.Answer{Action: domain.Decline}, true
	case !IsYes(line):
		return answer, false
	}
	if d.agreed = true; len(d.left) > 0 {
		d.introduce(d.left[0])
		return answer, false
	}
	if answer.Action = domain.Accept; d.content != nil {
		answer.Content, _ = json.Marshal(d.content, domain.Lenient, json.Deterministic(true))
	}
	return answer, true
}

func (d *formDialog) fill(line string) bool {
	f := d.left[0]
	value, ok := f.Default, f.Default != nil || !f.required
	if line != "" {
		value, ok = f.parse(line)
	}
	if !ok {
		return false
	}
	if value != nil {
		d.content[f.name] = value
	}
	d.left = d.left[1:]
	return true
}

func (d *formDialog) introduce(f field) {
	if f.Description != "" {
		d.conversation.Note(Dim, "%s", indent("  ", f.Description))
	}
	for i, c := range append(f.all(), f.Items.all()...) {
		d.conversation.Note(Plain, "  %d. %s", i+1, OneLine(cmp.Or(c.Title, c.Const)))
	}
}
