package transcript

import (
	"iter"

	"turnlog/domain"
)

// logOf returns the records of a session that is created and then given these commands.
func logOf(commands ...domain.Command) iter.Seq2[domain.Record, error] {
	return func(yield func(domain.Record, error) bool) {
		session := domain.NewSession("s")
		created := domain.Report{Event: domain.SessionCreated{Cwd: "/work", AgentID: "alpha"}}
		for _, command := range append([]domain.Command{created}, commands...) {
			var batch domain.Batch
			if _, err := session.Apply(command, 0, &batch); err != nil {
				yield(domain.Record{}, err)
				return
			}
			for _, record := range batch.Records {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

func prompt(text string, more ...domain.Block) domain.Command {
	return domain.StartTurn{Prompt: append([]domain.Block{domain.Text(text)}, more...)}
}

func say(role domain.Role, text string) domain.Command {
	return domain.ReportChunk{Chunk: domain.Message{Role: role, Content: []domain.Block{domain.Text(text)}}}
}

func call(id string, fields domain.ToolFields) domain.ReportCall {
	return domain.ReportCall{Call: domain.ToolCall{ID: id, ToolFields: fields}}
}

func output(text string) []domain.ToolContent { return []domain.ToolContent{domain.TextOutput(text)} }

var conversation = []domain.Command{
	prompt("Fix the cart", domain.Block{Type: "image", Rest: []byte(`{"mimeType":"image/png","data":"AAAA"}`)},
		domain.Block{Type: "resource", Rest: []byte(`{"resource":{"uri":"file:///notes","text":"It overflows."}}`)}),
	say(domain.Thought, "Perhaps the total."),
	domain.Report{Event: domain.Plan{Entries: []domain.PlanEntry{{Content: "Test"}}}},
	call("c1", domain.ToolFields{Title: "Tests", Kind: "execute", Raw: domain.RawIO{Input: []byte(`{"command":"make test"}`)}}),
	domain.AskPermission{Request: domain.PermissionRequest{RequestID: "r", ToolCall: domain.AskedCall{ToolCallID: "c1"}, Options: []domain.PermissionOption{{OptionID: "y", Name: "Allow"}}}},
	domain.AnswerPermission{RequestID: "r", Outcome: domain.Selected("y"), By: domain.ByUser},
	call("c2", domain.ToolFields{Title: "Edit", Kind: "edit", Status: domain.Completed, Content: []domain.ToolContent{{Type: "diff", Rest: []byte(`{"path":"cart.go","oldText":"int8\n","newText":"int\n"}`)}}}),
	call("c1", domain.ToolFields{Status: domain.Failed, Content: output("\x1b[31mFAIL\x1b[0m\ncart")}),
	domain.Report{Event: domain.Plan{Entries: []domain.PlanEntry{{Content: "Test", Status: "completed"}}}},
	say(domain.Assistant, "Use `Vec<T>`, **as in** [the docs](https://example.com/a):\n1. Like so\n   ```go\n   if a < b {\n"), say(domain.Assistant, "   }\n   ```"),
	domain.EndTurn{},
	prompt("Thanks"), domain.Rename{Name: "Cart"}, domain.Recover(),
}
