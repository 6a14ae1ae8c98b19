package domain

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"
)

func nest(depth int, core string) string {
	return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
}

func TestOnlyWhatIsTooDeepBecomesAString(t *testing.T) {
	brackets := `"\"` + strings.Repeat("[{", MaxDepth) + `\\"`
	for _, c := range []struct{ text, want string }{
		{nest(MaxDepth, brackets), nest(MaxDepth, brackets)},
		{nest(MaxDepth, `1,{"a":"]"},2,[[]]`), nest(MaxDepth, `1,"{\"a\":\"]\"}",2,"[[]]"`)},
		{nest(50_000, ""), nest(MaxDepth, `"`+nest(50_000-MaxDepth, "")+`"`)},
		{strings.Repeat("[", 500), strings.Repeat("[", 500)},
	} {
		if got, changed := Shallow([]byte(c.text)); string(got) != c.want || changed != (c.text != c.want) {
			t.Errorf("%.300s gave %.300s, %t", c.text, got, changed)
		}
	}
}

func TestNoRecordIsTooDeepOrTooLarge(t *testing.T) {
	record, err := NewRecord(1, 0, Unknown{Data: jsontext.Value(nest(9998, "1"))})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal([][][]Record{{{record}}}); err != nil {
		t.Errorf("a stored event must fit inside any answer: %v", err)
	}
	if _, err := (Record{Event: make([]byte, MaxEventBytes+1)}).WithinLimits(); CodeOf(err) != LimitExceeded {
		t.Errorf("a huge event gave %v", err)
	}
}

func FuzzShallowKeepsJSONValidAndBounded(f *testing.F) {
	f.Add(`{"a":["\"]",{"b":[]}]}`)
	f.Fuzz(func(t *testing.T, core string) {
		text := jsontext.Value(nest(MaxDepth-2, core))
		shallow, _ := Shallow(text)
		if !text.IsValid() {
			return
		}
		for in := jsontext.NewDecoder(strings.NewReader(string(shallow))); ; {
			if _, err := in.ReadToken(); err != nil || in.StackDepth() > MaxDepth {
				t.Fatalf("%s: depth %d, %v", shallow, in.StackDepth(), err)
			} else if in.StackDepth() == 0 {
				return
			}
		}
	})
}
