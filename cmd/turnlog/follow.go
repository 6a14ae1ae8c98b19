package main

import (
	"encoding/json/v2"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// follower shows a session as it goes on, and answers its questions. All its
// methods but handlers and post run on the goroutine that calls loop.
type follower struct {
	client    *client.Client
	sessionID string
	view      *term.Conversation
	// lines is set when events are printed as JSON.
	lines *eventLines
	// approve is the --approve flag.
	approve string
	// refuses says what becomes of a question that nobody here can be asked:
	// it is refused, or else left to other clients.
	refuses bool
	// observe gets each event once it is shown.
	observe func(domain.Event)
	// deaf is set when further events and questions are none of this command's business.
	deaf bool

	interactive bool
	keyboard    term.Keyboard
	// questions wait for the user; dialog is that of the first.
	questions []*client.Question
	dialog    term.Dialog

	actions chan func()
	left    chan struct{}
	ended   bool
	result  error
}

// newFollower prints the conversation to stdout. With onlyAnswer, all but the assistant's text goes to stderr.
func newFollower(cmd *cobra.Command, onlyAnswer bool) *follower {
	out := term.NewPrinter(os.Stdout)
	f := &follower{
		view:        &term.Conversation{Answer: out, Aside: out, Thoughts: out.IsTerminal()},
		interactive: out.IsTerminal() && term.IsTerminal(os.Stdin),
		actions:     make(chan func()), left: make(chan struct{}),
	}
	if wantsJSON(cmd) {
		f.lines = &eventLines{out: out}
	}
	if onlyAnswer || f.lines != nil {
		f.view.Aside = term.NewPrinter(os.Stderr)
	}
	return f
}

// post has the loop run an action, unless that has ended.
func (f *follower) post(action func()) {
	select {
	case f.actions <- action:
	case <-f.left:
	}
}

func (f *follower) handlers() client.Handlers {
	return client.Handlers{
		Events:    func(id string, records []domain.Record) { f.post(func() { f.show(id, records) }) },
		Question:  func(q *client.Question) { f.post(func() { f.receive(q) }) },
		Withdrawn: func(q *client.Question) { f.post(func() { f.withdraw(q) }) },
		Notification: func(note *jsonrpc.Request) {
			var storage domain.Storage
			if note.Method == "ui/session.deleted" {
				f.post(func() { f.end(errDeleted) })
			} else if note.Method == "ui/server.storage" && note.Decode(&storage) == nil && !storage.OK {
				f.post(func() { f.view.Note(term.Red, "! %s", storage.Message) })
			}
		},
	}
}

var errDeleted = errors.New("the session was deleted")

// end makes the loop return. The first result counts.
func (f *follower) end(result error) {
	if !f.ended {
		f.ended, f.result = true, result
	}
}

// loop runs until end is called. interrupt is called for each signal, and
// with the error when stdout can take no more.
func (f *follower) loop(signals <-chan os.Signal, interrupt func(cause error)) error {
	defer close(f.left)
	for broken := false; !f.ended; {
		select {
		case action := <-f.actions:
			action()
		case typed := <-f.keyboard.Lines:
			f.take(typed)
		case <-signals:
			interrupt(nil)
		}
		f.prompt()
		if err := f.view.Flush(); err != nil && !broken {
			broken = true
			interrupt(err)
		}
	}
	f.view.Answer.EndLine()
	f.view.Aside.EndLine()
	if err := f.view.Flush(); err != nil {
		return err
	}
	return f.result
}

func (f *follower) show(sessionID string, records []domain.Record) {
	f.sessionID = sessionID
	for _, record := range records {
		if f.deaf || f.ended {
			return
		}
		event, _ := record.Decode() // An event that cannot be read is still printed as JSON.
		if f.lines != nil {
			f.lines.write(sessionID, record)
		} else {
			f.view.Event(record, event)
		}
		f.observe(event)
	}
}

// eventLines prints records as JSON, one a line, without decoding their events.
type eventLines struct {
	out     *term.Printer
	records domain.RecordWriter
	line    []byte
}

// write leaves the session's id out if it is empty.
func (w *eventLines) write(sessionID string, record domain.Record) {
	w.line = w.records.AppendFields(append(w.line[:0], '{'), record)
	if sessionID != "" {
		id, _ := json.Marshal(sessionID)
		w.line = append(append(w.line, `,"sessionId":`...), id...)
	}
	w.line = append(w.line, "}\n"...)
	w.out.JSON(w.line)
}

func (f *follower) withdraw(q *client.Question) {
	if i := slices.Index(f.questions, q); i >= 0 {
		f.questions = slices.Delete(f.questions, i, i+1)
		if i == 0 {
			f.dialog = nil
		}
	}
}
