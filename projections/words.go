package projections

import (
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A term is the hash of a word with its case and accents folded away. The
// index holds terms and no words, because even with secure-delete FTS5 keeps
// the start of a deleted word that began a page.
type term uint64

// FNV-1a, by character.
const (
	emptyTerm term = 14695981039346656037
	termPrime term = 1099511628211
)

func (t term) with(r rune) term { return (t ^ term(r)) * termPrime }

// short is what the index keeps of a term. Each candidate is then checked
// against its text, so a collision costs time only.
func (t term) short() uint32 { return uint32(t>>32) ^ uint32(t) }

func appendShort(out []byte, short uint32) []byte { return strconv.AppendUint(out, uint64(short), 36) }

// token is a term at a range of bytes in a text.
type token struct {
	term       term
	start, end int
	kind       tokenKind
}

type tokenKind uint8

const (
	// wholeWord is a run of letters and digits, or one character of a script without spaces.
	wholeWord tokenKind = iota
	// wordPart is some of the humps of a camelCase word.
	wordPart
	// characterPair is two neighbours in a script without spaces.
	characterPair
)

// mostHumps is the most humps for which each series of them is a token.
// A word with more has only its single humps, and beyond longestName bytes,
// where it is encoded data and no name, none.
const (
	mostHumps   = 8
	longestName = 100
)

// tokenize visits text's tokens. Each word's come after those of the word before.
func tokenize(text string, visit func(token)) {
	var humps []int
	var previous token // the last character of a script without spaces
	var previousRune rune
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		switch classOf(r) {
		case standalone:
			end := i + size
			for end < len(text) {
				mark, size := utf8.DecodeRuneInString(text[end:])
				if classOf(mark) != accent {
					break
				}
				end += size
			}
			current := token{fold(emptyTerm, r), i, end, wholeWord}
			visit(current)
			if previousRune != 0 && previous.end == i {
				visit(token{fold(previous.term, r), previous.start, end, characterPair})
			}
			previous, previousRune, i = current, r, end
		case upper, lower, caseless:
			var word token
			word, humps = scanWord(text, i, humps[:0])
			visit(word)
			if len(humps) > 1 && word.end-word.start <= longestName {
				visitHumps(text, append(humps, word.end), visit)
			}
			i = word.end
		default:
			i += size
		}
	}
}

// scanWord reads the word at start, and adds the start of each of its humps to a list.
func scanWord(text string, start int, humps []int) (token, []int) {
	word := token{emptyTerm, start, start, wholeWord}
	humps = append(humps, start)
	before, beforeAt, capitals := upper, start, 0
	for word.end < len(text) {
		r, size := rune(text[word.end]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[word.end:])
		}
		class := classOf(r)
		switch {
		case class == separator || class == standalone:
			return word, humps
		case class == accent:
			word.end += size
			continue
		case class == upper && before != upper:
			humps = append(humps, word.end)
		case class == lower && capitals > 1:
			// In "HTTPServer" the last capital begins the next hump.
			humps = append(humps, beforeAt)
		}
		if capitals++; class != upper {
			capitals = 0
		}
		before, beforeAt = class, word.end
		word.term, word.end = fold(word.term, r), word.end+size
	}
	return word, humps
}

// visitHumps visits the parts of a word, given the bounds of its humps.
func visitHumps(text string, bounds []int, visit func(token)) {
	count := len(bounds) - 1
	for first := range count {
		t := emptyTerm
		for last := first; last < count && (last == first || count <= mostHumps); last++ {
			for _, r := range text[bounds[last]:bounds[last+1]] {
				t = fold(t, r)
			}
			visit(token{t, bounds[first], bounds[last+1], wordPart})
		}
	}
}

type class uint8

const (
	separator class = iota
	upper
	lower
	caseless
	accent
	standalone
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = lookUpClass(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	if r < utf8.RuneSelf {
		return asciiClasses[r]
	}
	return lookUpClass(r)
}

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func lookUpClass(r rune) class {
	const firstUnspaced, firstEmoji, longVowel = 0xe00, 0x2600, 'ー'
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.Is(unicode.Mn, r):
		return accent
	case r == longVowel || (r >= firstUnspaced && unicode.In(r, unspaced...)):
		return standalone
	case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mc):
		return caseless
	case r >= firstEmoji && r != utf8.RuneError && unicode.Is(unicode.So, r):
		return standalone
	}
	return separator
}

// plainLetters spells the letters that Unicode does not take apart as people
// type them without their key.
var plainLetters = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ς': "σ"}

// fold adds a character to a term, in lower case and without accents.
func fold(t term, r rune) term {
	if r >= utf8.RuneSelf {
		return foldUnicode(t, r)
	}
	if 'A' <= r && r <= 'Z' {
		r += 'a' - 'A'
	}
	return t.with(r)
}

func foldUnicode(t term, r rune) term {
	var buffer [utf8.UTFMax]byte
	parts := utf8.AppendRune(buffer[:0], r)
	if decomposed := norm.NFKD.Properties(parts).Decomposition(); decomposed != nil {
		parts = decomposed
	}
	for _, part := range string(parts) {
		part = unicode.ToLower(part)
		if plain, ok := plainLetters[part]; ok {
			for _, letter := range plain {
				t = t.with(letter)
			}
		} else if !unicode.Is(unicode.Mn, part) {
			t = t.with(part)
		}
	}
	return t
}

// termsOf returns text's distinct terms as FTS5 is given them. Deleting a
// passage from the index depends on getting the same ones again.
func termsOf(text string) string {
	// recent drops most repeats before the sort.
	var recent [1024]uint32
	shorts := make([]uint32, 0, min(len(text)/4, 4096))
	tokenize(text, func(t token) {
		short := t.term.short()
		if slot := &recent[short%uint32(len(recent))]; *slot != short || short == 0 {
			*slot, shorts = short, append(shorts, short)
		}
	})
	slices.Sort(shorts)
	shorts = slices.Compact(shorts)
	terms := make([]byte, 0, 8*len(shorts))
	for _, short := range shorts {
		terms = append(appendShort(terms, short), ' ')
	}
	return string(terms)
}
