package domain

import (
	"encoding/json/jsontext"
	"math"
	"strings"
	"unicode/utf8"
)

// Detail is how many bytes of an item a fold keeps whole. Text that outgrows
// its limit is cut to its start, and stays so until it is replaced; anything
// else is left out. The result depends on the events alone.
type Detail struct {
	// Message limits a message's content. Part limits an image in it, and each
	// of a tool call's content, locations, raw values and terminal output.
	Message, Part int
}

// The levels of detail. An Outline has ids, seqs, titles and statuses only.
var (
	Whole   = Detail{Message: math.MaxInt, Part: math.MaxInt}
	Preview = Detail{Message: 1 << 20, Part: 64 << 10}
	Outline = Detail{}
)

// previewShare is how many times smaller a preview is than the limit that called for it.
const previewShare = 8

// parts is a set of the parts of an item.
type parts uint8

const (
	cutContent parts = 1 << iota
	cutBlock
	cutInput
	cutOutput
	cutLocations
	cutTerminal
)

// blockOverhead keeps a great many empty blocks from counting as nothing.
const blockOverhead = 16

func blockSize(b Block) int { return blockOverhead + len(b.Text) + len(b.Rest) }

func pieceSize(c ToolContent) int { return blockSize(c.Content) + len(c.Rest) }

// limitValue leaves out a field that an event has just given too large a value.
func (it *Item) limitValue(field *jsontext.Value, given jsontext.Value, part parts, detail Detail) {
	if len(given) > detail.Part {
		*field, it.Cut = nil, it.Cut|part
	} else if given != nil {
		it.Cut &^= part
	}
}

// previewOf returns a copy of the start of a list that fits in room, and its size.
func previewOf[T any](list []T, room int, measure func(*T) (text *string, size int)) (preview []T, used int) {
	preview = []T{}
	for _, entry := range list {
		text, size := measure(&entry)
		if over := used + size - room; over >= len(*text) && over > 0 {
			break
		} else if over > 0 {
			*text = strings.Clone(Clip(*text, len(*text)-over))
			return append(preview, entry), room
		}
		preview, used = append(preview, entry), used+size
	}
	return preview, used
}

// Clip returns the longest start of text that has at most limit bytes and
// splits no character.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
