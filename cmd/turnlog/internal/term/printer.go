package term

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	xterm "golang.org/x/term"

	"turnlog/projections/transcript"
)

// Style is how text looks on a terminal.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Printer writes to one stream. It buffers until Flush, and is for one goroutine at a time.
type Printer struct {
	out *bufio.Writer
	// width is 0 off a terminal.
	width   int
	colour  bool
	midLine bool
	// prompting is true while a prompt is the last thing written.
	prompting bool
}

// NewPrinter returns a printer for a file, such as os.Stdout.
func NewPrinter(file *os.File) *Printer { return NewPrinterFor(file, file) }

// NewPrinterFor returns a printer whose output goes to out, on its way to file.
func NewPrinterFor(out io.Writer, file *os.File) *Printer {
	p := &Printer{out: bufio.NewWriterSize(out, 64<<10)}
	if IsTerminal(file) {
		if p.width, _, _ = xterm.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColour(file)
	}
	return p
}

// IsTerminal reports whether a file is one.
func IsTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }

// IsTerminal reports whether the printer writes to one.
func (p *Printer) IsTerminal() bool { return p.width > 0 }

// Flush writes what is buffered, and returns the first error of any write.
func (p *Printer) Flush() error { return p.out.Flush() }

// safe disarms text. A pipe may end at a terminal too, but also in a file, so
// there the text keeps its line ends and its marks of direction.
func (p *Printer) safe(text string) string {
	if p.IsTerminal() {
		return transcript.Printable(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// OneLine returns text that is safe to print, with its white space collapsed.
func OneLine(text string) string {
	return strings.Join(strings.Fields(transcript.Printable(text)), " ")
}

// Text writes text, and adds no line end.
func (p *Printer) Text(style Style, text string) {
	if text = p.safe(text); text == "" {
		return
	}
	if p.prompting && p.midLine && text != "\n" {
		_ = p.out.WriteByte('\n')
	}
	p.prompting = false
	p.midLine = !strings.HasSuffix(text, "\n")
	if p.colour && style != Plain {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(text)
}

// EndLine ends the line, if one has begun.
func (p *Printer) EndLine() {
	if p.midLine {
		p.Text(Plain, "\n")
	}
}

// Line writes formatted text on lines of its own.
func (p *Printer) Line(style Style, format string, args ...any) {
	p.EndLine()
	p.Text(style, strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
	p.Text(Plain, "\n")
}

// Prompt asks for input, unless its last prompt still stands at the end of the output.
func (p *Printer) Prompt(text string) {
	if !p.prompting || !p.midLine {
		p.EndLine()
		p.Text(Bold, text+" ")
		p.prompting = true
	}
}

// JSON writes JSON text, or a piece of it that is cut between characters. JSON
// allows the C1 controls unescaped, and some terminals obey them.
func (p *Printer) JSON(text []byte) {
	const c1Lead, lastC1 = 0xc2, 0x9f
	for {
		i := bytes.IndexByte(text, c1Lead)
		if i < 0 || i+1 == len(text) {
			_, _ = p.out.Write(text)
			return
		}
		if text[i+1] <= lastC1 {
			_, _ = fmt.Fprintf(p.out, `%s\u%04x`, text[:i], text[i+1])
		} else {
			_, _ = p.out.Write(text[:i+2])
		}
		text = text[i+2:]
	}
}

// Count returns a number with its noun, such as "1 turn" or "2 turns".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
