package domain_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	. "turnlog/domain"
)

// anyCommand draws from few ids, so that they collide in every way.
func anyCommand(random *rand.Rand, step int) Command {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	id, fresh, recent := pick("a", "b", "a@5", "msg@4"), fmt.Sprint("r", step), fmt.Sprint("r", step-1-random.IntN(5))
	fields := ToolFields{Title: pick("", "x", "y"), Status: Status(pick("", "", "pending", "in_progress", "completed", "failed", "odd"))}
	if random.IntN(2) == 0 {
		fields.Content = output(strings.Repeat(pick("p", "q"), random.IntN(3)))
	}
	commands := []Command{
		StartTurn{Prompt: prompt.Prompt, Key: fresh}, prompt, CancelTurn{}, EndTurn{StopReason: pick("end_turn", "cancelled", "")},
		FailTurn{Error: Errorf(Code(pick("timeout", "agent_error")), "no"), AgentGone: random.IntN(2) == 0},
		chunk(Role(pick("assistant", "thought", "user")), pick("", id), pick("", "t")), chunk(Assistant, id, "t"),
		announce(id, fields), update(id, fields), update(id, fields),
		ReportCall{Call: ToolCall{ID: id}, Terminal: &Terminal{TerminalID: "t"}},
		askToRun(fresh, id, pick("ls", "pwd")), ask(fresh, AskedCall{ToolCallID: pick("", id)}), AskInput{Request: ElicitationRequest{RequestID: fresh, ToolCallID: id}},
		answer(recent, pick("x", "y", "z", "?")), AnswerInput{RequestID: recent, Action: Decline}, WithdrawQuestion{RequestID: recent},
		Enqueue{QueueID: fresh, Key: fresh}, MoveQueued{QueueID: recent, Status: QueueStatus(pick("waiting", "withdrawn"))},
		CloseSession{}, Report{Event: ContextLost{}},
	}
	if random.IntN(100) == 0 {
		return Fork{}
	}
	return commands[random.IntN(len(commands))]
}

// A session that is checkpointed and reloaded from its records at every step
// must decide exactly as one that stayed in memory.
func TestAnyOrderOfCommandsKeepsTheTurnRules(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		live, reloaded := given(t), NewSession("s")
		for step := range 60 {
			for _, record := range live.batch.Records[reloaded.Seq:] {
				event, err := record.Decode()
				if err != nil {
					t.Fatal(err)
				}
				reloaded.Evolve(event)
			}
			checkpoint, _ := json.Marshal(reloaded)
			reloaded = NewSession("s")
			if err := json.Unmarshal(checkpoint, reloaded); err != nil {
				t.Fatal(err)
			}
			command := anyCommand(random, step)
			want, _ := reloaded.Decide(command)
			if got := live.when(command).events; !cmp.Equal(want, got) {
				t.Fatalf("seed %d, %+v (-reloaded +live):\n%s", seed, command, cmp.Diff(want, got))
			}
		}
		if err := CheckLog(live.when(Recover()).batch.Records); err != nil || live.session.HasOpenWork() {
			t.Fatalf("seed %d: %v, open work: %v", seed, err, live.session.HasOpenWork())
		}
	}
}

func TestTheCheckerNamesEachFault(t *testing.T) {
	user, run, idle := Message{Role: User, MessageID: "u"}, State{State: Running}, State{State: Idle, StopReason: "end_turn"}
	open, question := ToolCall{ID: "t"}, ElicitationRequest{RequestID: "r"}
	for want, events := range map[string][]Event{
		"has not ended":           {user, run},
		"must begin with":         {run},
		"no turn is open":         {user, run, idle, idle},
		"still open":              {user, run, open, idle},
		"does not fit":            {user, run, question, State{State: RequiresAction}, idle},
		"began with the role":     {user, run, said(Assistant, "u", "x")},
		"earlier turn":            {user, run, said(Assistant, "a", "x"), idle, Message{Role: User, MessageID: "v"}, run, said(Assistant, "a", "x")},
		"no tool_call before":     {PermissionRequest{RequestID: "r", ToolCall: AskedCall{ToolCallID: "t"}}},
		"is not open":             {ElicitationOutcome{RequestID: "r", By: ByUser}},
		"who decided":             {question, ElicitationOutcome{RequestID: "r"}},
		"used again":              {question, question},
		"must log its error":      {user, run, State{State: Idle, StopReason: StopError}},
		"must be the first event": {SessionCreated{}},
	} {
		s := given(t)
		for _, event := range events {
			s.when(Report{Event: event})
		}
		if err := CheckLog(s.batch.Records); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	records := given(t, prompt, EndTurn{}, Rename{}, Rename{}).batch.Records
	if err := CheckLog(append(records[:4], records[5])); err == nil || !strings.Contains(err.Error(), "follows seq 4") {
		t.Errorf("a hole gave %v", err)
	}
}

func TestARecordIsAlwaysValidJSONOnOneLine(t *testing.T) {
	for want, event := range map[string]Event{
		`{"type":"session_closed"}`:                   SessionClosed{},
		`{"type":"unknown","data":{"a":"�","b":"�"}}`: Unknown{Data: jsontext.Value("{\n\"a\": \"\\ud83d\", \"b\": \"\xff\"}")},
		`{"type":"message","role":"user","messageId":"m","content":[{"type":"text","text":""},{"type":"text","text":"�\u0000\n\"","_meta":1},{"type":"odd","x":1}],"mode":"append"}`: Message{
			Role: User, MessageID: "m", Mode: Append,
			Content: []Block{Text(""), {Type: "text", Text: "\xff\x00\n\"", Rest: jsontext.Value(`{"_meta":1}`)}, {Type: "odd", Rest: jsontext.Value(`{"x":1}`)}},
		},
	} {
		record, err := NewRecord(7, 1_700_000_000_123, event)
		if err != nil || string(record.Event) != want || !utf8.Valid(record.Event) {
			t.Errorf("got %s, %v; want %s", record.Event, err, want)
		}
		byHand, byLibrary := new(RecordWriter).AppendList(nil, []Record{record, record}), must(json.Marshal([]Record{record, record}))
		if string(byHand) != string(byLibrary) || !strings.Contains(string(byHand), `"at":"2023-11-14T22:13:20.123Z"`) {
			t.Errorf("written as %s, want %s", byHand, byLibrary)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func FuzzAChunkIsEncodedAsByReflection(f *testing.F) {
	f.Add("m", "plain")
	f.Add("\"\xff", "<é\u2028\x00\n\\\xed\xa0\xbd")
	f.Fuzz(func(t *testing.T, id, text string) {
		chunk := said(Assistant, id, text)
		want := `{"type":"message",` + string(must(json.Marshal(chunk, Lenient))[1:])
		if got := must(NewRecord(1, 1, chunk)).Event; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
