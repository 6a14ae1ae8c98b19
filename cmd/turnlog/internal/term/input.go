package term

import (
	"bufio"
	"context"
	"os"
	"strings"

	xterm "golang.org/x/term"
)

// Typed is a line that the user entered, or the error that ended the input.
type Typed struct {
	Line string
	Err  error
}

// Keyboard reads lines from stdin, and only when asked to. Its zero value is ready.
type Keyboard struct {
	in *bufio.Reader
	// Lines delivers the line that Expect asked for; call Received after taking it.
	Lines <-chan Typed
}

// Expect drops what was typed ahead, so that it cannot answer a question that
// the user has yet to see, and begins to read a line.
func (k *Keyboard) Expect() {
	_ = discardInput(os.Stdin) // It fails off a terminal, where input is meant to come ahead.
	if k.Lines != nil {
		return
	}
	if k.in == nil {
		k.in = bufio.NewReader(os.Stdin)
	}
	lines := make(chan Typed, 1)
	k.Lines = lines
	go func() {
		line, err := k.in.ReadString('\n')
		if line != "" {
			err = nil
		}
		lines <- Typed{strings.TrimSpace(line), err}
	}()
}

// Received notes that a line was taken, and that the terminal has echoed its end.
func (k *Keyboard) Received(echo *Printer, typed Typed) {
	k.Lines = nil
	echo.midLine = echo.midLine && (typed.Err != nil || !IsTerminal(os.Stdin))
	echo.EndLine()
}

// Ask writes a question and returns the line that answers it.
func (k *Keyboard) Ask(ctx context.Context, out *Printer, question string) (string, error) {
	k.Expect()
	out.Prompt(question)
	_ = out.Flush()
	defer func() { _ = out.Flush() }()
	select {
	case typed := <-k.Lines:
		k.Received(out, typed)
		return typed.Line, typed.Err
	case <-ctx.Done():
		out.EndLine()
		return "", ctx.Err()
	}
}

// AskSecret is Ask with no echo. Stdin must be a terminal.
func AskSecret(ctx context.Context, out *Printer, question string) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := xterm.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = xterm.Restore(terminal, state)
		out.EndLine()
		_ = out.Flush()
	}()
	out.Prompt(question)
	_ = out.Flush()
	lines := make(chan Typed, 1)
	go func() {
		line, err := xterm.NewTerminal(silent{os.Stdin}, "").ReadPassword("")
		lines <- Typed{strings.TrimSpace(line), err}
	}()
	select {
	case typed := <-lines:
		return typed.Line, typed.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// silent reads from a file and writes nothing.
type silent struct{ *os.File }

func (silent) Write(data []byte) (int, error) { return len(data), nil }
