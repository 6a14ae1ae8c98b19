package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func approveFlag(cmd *cobra.Command, approve *string) {
	choiceFlag(cmd, approve, "approve", "the permission requests to allow without asking", "none", "reads", "all")
}

// receive answers a question by --approve, puts it to the user, or refuses it.
func (f *follower) receive(q *client.Question) {
	if request := q.Permission; request != nil && !f.deaf {
		kind := request.ToolCall.Kind
		covered := f.approve == "all" || (f.approve == "reads" && (kind == "read" || kind == "search"))
		if allow := request.OptionOfKind(domain.AllowOnce); covered && allow != nil {
			f.answer(q, domain.Answer{Outcome: domain.Selected(allow.OptionID)})
			return
		}
	}
	switch {
	case f.deaf:
		q.Pass()
	case f.interactive:
		f.questions = append(f.questions, q)
	case !f.refuses:
		q.Pass()
	case q.Permission != nil:
		call := q.Permission.ToolCall
		f.view.Note(term.Yellow, "! Rejected %q: there is no terminal to ask at, and --approve %s does not cover it.", cmp.Or(call.Title, call.ToolCallID), f.approve)
		f.answer(q, domain.Answer{Outcome: q.Permission.Refusal()})
	default:
		f.view.Note(term.Yellow, "! Declined %q: there is no terminal to ask at.", q.Elicitation.Message)
		f.answer(q, domain.Answer{Action: domain.Decline})
	}
}

// answer uses the methods, not the request's response: there, an answer that
// picks no option would wait for every other follower.
func (f *follower) answer(q *client.Question, answer domain.Answer) {
	method := "ui/permission.respond"
	if answer.SessionID = q.SessionID; q.Permission != nil {
		answer.RequestID = q.Permission.RequestID
	} else {
		method, answer.RequestID = "ui/elicitation.respond", q.Elicitation.RequestID
	}
	c := f.client
	go func() {
		if err := c.Call(context.Background(), method, answer, nil); err != nil && !errors.Is(err, client.ErrDisconnected) {
			f.post(func() {
				f.view.Note(term.Red, "! The answer was not taken: %v", err)
				if f.interactive {
					f.questions = append(f.questions, q)
				} else {
					f.end(err)
				}
			})
		}
	}()
}

// prompt shows the next question, and repeats its prompt if other output has come after it.
func (f *follower) prompt() {
	if len(f.questions) == 0 || f.ended {
		return
	}
	if q := f.questions[0]; f.dialog == nil && q.Permission != nil {
		f.keyboard.Expect()
		f.dialog = f.view.AskPermission(*q.Permission)
	} else if f.dialog == nil {
		f.keyboard.Expect()
		f.dialog = f.view.AskInput(*q.Elicitation)
	} else if f.keyboard.Lines == nil {
		f.keyboard.Expect()
	}
	f.view.Aside.Prompt(f.dialog.Prompt())
}

func (f *follower) take(typed term.Typed) {
	f.keyboard.Received(f.view.Aside, typed)
	switch {
	case typed.Err != nil:
		waiting := f.questions
		f.interactive, f.questions, f.dialog = false, nil, nil
		for _, q := range waiting {
			f.receive(q)
		}
	case f.dialog != nil:
		if answer, done := f.dialog.Take(typed.Line); done {
			f.answer(f.questions[0], answer)
			f.withdraw(f.questions[0])
		}
	}
}
