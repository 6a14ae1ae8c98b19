package projections

import (
	"slices"
	"strings"
	"unicode"

	"turnlog/domain"
)

// query is a search's text, taken apart. Each stretch between spaces is a
// phrase: its words must follow each other, with any punctuation between.
type query struct {
	phrases [][]term
	// match is the FTS5 expression that finds the candidates. It holds hashes
	// only, so nothing that was typed can be read as syntax.
	match string
}

func parseQuery(text string) (q query) {
	var match []byte
	for field := range strings.FieldsSeq(text) {
		var phrase []term
		tokenize(field, func(t token) {
			if t.kind == wholeWord {
				phrase = append(phrase, t.term)
			}
			if t.kind != wordPart {
				match = append(appendShort(append(match, '"'), t.term.short()), `" `...)
			}
		})
		if len(phrase) > 0 {
			q.phrases = append(q.phrases, phrase)
		}
	}
	q.match = string(match)
	return q
}

// find returns a snippet around the first phrase, if text has them all.
func (q query) find(text string) (snippet string, found bool) {
	// Only the tokens that the query names are kept. follows is where the word
	// or hump before a token ends.
	type occurrence struct {
		token
		follows int
	}
	var occurrences []occurrence
	wanted := slices.Concat(q.phrases...)
	var word token
	follows := -1
	tokenize(text, func(t token) {
		if t.kind == wholeWord {
			follows, word = word.end, t
		}
		if t.kind != characterPair && slices.Contains(wanted, t.term) {
			if t.start > word.start {
				occurrences = append(occurrences, occurrence{t, t.start})
			} else {
				occurrences = append(occurrences, occurrence{t, follows})
			}
		}
	})
	for _, phrase := range q.phrases {
		// starts maps where the phrase so far ends to where it starts.
		var starts map[int]int
		first := token{start: -1}
		for i, t := range phrase {
			longer := map[int]int{}
			for _, o := range occurrences {
				start, continues := starts[o.follows]
				if i == 0 {
					start, continues = o.start, true
				}
				if o.term != t || !continues {
					continue
				}
				if i == len(phrase)-1 {
					first = token{start: start, end: o.end}
					break
				}
				longer[o.end] = start
			}
			starts = longer
		}
		if first.start < 0 {
			return "", false
		}
		if snippet == "" {
			snippet = snippetOf(text, first.start, first.end)
		}
	}
	return snippet, true
}

// snippetOf returns text[start:end] with a little around it, as one plain line.
func snippetOf(text string, start, end int) string {
	const before, after, longestMatch = 60, 120, 400
	from := len(domain.Clip(text, max(0, start-before)))
	to := len(domain.Clip(text, min(end, start+longestMatch)+after))
	if space := strings.IndexByte(text[from:start], ' '); from > 0 && space >= 0 {
		from += space
	}
	snippet := strings.Join(strings.FieldsFunc(text[from:to], func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
	if from > 0 {
		snippet = "…" + snippet
	}
	if to < len(text) {
		snippet += "…"
	}
	return snippet
}
