package transcript

import (
	"regexp"
	"strings"
	"unicode"
)

// Untrusted Markdown is made harmless without predicting how a renderer would
// nest it. Code blocks are written again at the left margin, where a fence
// always opens one, and everything else is escaped as if it were prose.

var (
	colourCode  = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	fenceLine   = regexp.MustCompile("^([ \t]*)(?:(```+)([^`]*)|(~~~+)(.*))$")
	languageTag = regexp.MustCompile(`^[\w+#.-]*`)
	webAddress  = regexp.MustCompile(`^\]\(https?://[\w.:/?#=&%+~@,;-]+\)`)
)

// Printable removes what would drive a terminal, or reorder the text on a screen.
func Printable(text string) string {
	if strings.Contains(text, "\x1b[") {
		text = colourCode.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))) {
			return unicode.ReplacementChar
		}
		return r
	}, lineEnds.Replace(text))
}

// codeBlock fences a text with more backticks than it has in a row.
func codeBlock(language, text string) string {
	text = strings.TrimSuffix(Printable(text), "\n")
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + languageTag.FindString(language) + "\n" + text + "\n" + fence
}

// prose returns Markdown with its formatting and code kept, but with no HTML,
// no images, no links other than to the web, and no fence left open.
func prose(text string) string {
	var out, code strings.Builder
	var indent, fence, language string
	closeFence := func() {
		out.WriteString(codeBlock(language, code.String()) + "\n")
		code.Reset()
		fence = ""
	}
	for line := range strings.SplitSeq(Printable(text), "\n") {
		bare := strings.Trim(line, " \t")
		var opener []string
		if fence == "" && (strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")) {
			opener = fenceLine.FindStringSubmatch(line)
		}
		switch {
		case opener != nil:
			indent, fence, language = opener[1], opener[2]+opener[4], strings.TrimSpace(opener[3]+opener[5])
		case fence == "":
			escapeLine(&out, line)
			out.WriteByte('\n')
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "":
			closeFence()
		default:
			code.WriteString(strings.TrimPrefix(line, indent) + "\n")
		}
	}
	if fence != "" {
		closeFence()
	}
	return strings.Trim(out.String(), "\n")
}

// label returns a text for use within one of our own lines.
func label(text string) string {
	var out strings.Builder
	escapeLine(&out, strings.Join(strings.Fields(Printable(text)), " "))
	return out.String()
}

func escapeLine(out *strings.Builder, line string) {
	for i := 0; i < len(line); {
		plain := strings.IndexAny(line[i:], "\\`<!]~")
		if plain < 0 {
			out.WriteString(line[i:])
			return
		}
		out.WriteString(line[i : i+plain])
		i += plain
		written, read := escapeAt(line, i)
		out.WriteString(written)
		i += read
	}
}

// escapeAt returns what stands for the start of line[i:], and for how many bytes of it.
func escapeAt(line string, i int) (written string, read int) {
	rest := line[i:]
	switch {
	case rest[0] == '<':
		return "&lt;", 1
	case strings.HasPrefix(rest, `\<`):
		return "&lt;", 2
	case len(rest) > 1 && rest[0] == '\\' && strings.Contains("\\`~", rest[1:2]):
		return rest[:2], 2
	case strings.HasPrefix(rest, "!["):
		return `!\[`, 2
	case strings.HasPrefix(rest, "]:"), strings.HasPrefix(rest, "](") && !webAddress.MatchString(rest):
		return `]\`, 1
	case strings.HasPrefix(rest, "~~~"):
		return `\~`, 1
	case rest[0] == '`':
		return codeSpanAt(line, i)
	}
	return rest[:1], 1
}

// codeSpanAt keeps a code span that no renderer can take for anything else,
// and escapes any other backticks.
func codeSpanAt(line string, i int) (written string, read int) {
	const longestSpan = 1000
	rest := line[i:min(len(line), i+longestSpan)]
	ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
	length := strings.IndexByte(rest[ticks:], '`')
	if end := ticks + length + 1; ticks == 1 && length > 0 && !strings.HasPrefix(line[i+end:], "`") {
		// A bare web address would swallow the first backtick, and a table would split the span at a bar.
		before := strings.TrimRight(line[max(0, i-4):i], `(*_"'[`)
		apart := strings.HasSuffix(before, " ") || (before == "" && i <= 4)
		if span := rest[:end]; apart && !strings.Contains(span, "|") {
			return span, end
		}
	}
	// A renderer counts even an escaped backtick as the end of a span, but not an entity.
	return strings.Repeat("&#96;", ticks), ticks
}
