package source

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strconv"

	"turnlog/domain"
)

// PartBytes is about how much of a history is held in memory at a time.
const PartBytes = 4 << 20

// Session is what a source says of a session as a whole.
type Session struct {
	// From is the importedFrom of its events, and ID the source's name for it.
	From, ID string
	// Binding names its folder, and the agent's session that can continue it.
	domain.Binding
	Name, Type, Model string
	Created, Updated  domain.Time
	Closed            bool
	// Details are the source's other settings. A session that has them is
	// worth keeping even with no turns.
	Details jsontext.Value
}

// Turn is a prompt and all that follows it. What comes before a session's
// first prompt is a Turn with no ID and no Prompt.
type Turn struct {
	ID         string
	At         domain.Time
	Prompt     []domain.Block
	Extensions jsontext.Value
	Steps      []Step

	// StopReason or Error is set if the source says how the turn ended.
	StopReason string
	Error      *domain.Error
	// Answered is true if the turn could have ended well where it stops.
	Answered bool
	// Last is the time of the last step, or of the end.
	Last domain.Time
}

// Step is one event of a turn, with the source's own ids. The ids of a turn's
// messages all differ.
type Step struct {
	At    domain.Time
	Event domain.Event
}

// Ended reports whether the source says that the turn is over.
func (t *Turn) Ended() bool { return t.StopReason != "" || t.Error != nil }

// Extent grows whenever the turn gains a step or a message gains text.
func (t *Turn) Extent() int64 {
	extent := len(t.Steps)
	for _, step := range t.Steps {
		if message, ok := step.Event.(domain.Message); ok {
			extent += len(domain.PlainText(message.Content))
		}
	}
	return int64(extent)
}

// Builder groups what a reader reports into turns.
type Builder struct {
	Session
	// Torn is true if the source ends in a half-written line.
	Torn bool
	// Problem describes the first damage that the reader passed over, and Damaged counts all of it.
	Problem string
	Damaged int

	deliver func(turns []*Turn, last bool) error
	err     error
	now     domain.Time
	turns   []*Turn
	bytes   int
	// kept counts the records kept as unknown.
	kept int
	// turnIDs, and for the current turn messageIDs, count the uses of each id.
	turnIDs, messageIDs map[string]int
	calls               map[string]*tool
}

// NewBuilder returns a Builder that hands complete turns to deliver. The turn
// that the source ends with is in the delivery marked last.
func NewBuilder(deliver func(turns []*Turn, last bool) error) *Builder {
	return &Builder{deliver: deliver, turnIDs: map[string]int{}, messageIDs: map[string]int{}, calls: map[string]*tool{}}
}

// Native says that the source is an agent's own history of its session with this id.
func (b *Builder) Native(id string) { b.ID, b.AgentID, b.ACPSessionID = id, b.From, id }

// Err returns the error of a delivery, after which reading is pointless.
func (b *Builder) Err() error { return b.err }

// Finish delivers the remaining turns.
func (b *Builder) Finish() error {
	b.flush(true)
	return b.err
}

// Consumed notes that n more bytes of the source were read.
func (b *Builder) Consumed(n int) { b.bytes += n }

func (b *Builder) flush(last bool) {
	if b.err == nil {
		b.err = b.deliver(b.turns, last)
	}
	b.turns, b.bytes = nil, 0
}

// At sets the time of what is reported next. Zero leaves it as it was.
func (b *Builder) At(at Time) {
	if at != 0 {
		b.now = domain.Time(at)
		b.Created, b.Updated = cmp.Or(b.Created, b.now), max(b.Updated, b.now)
	}
}

// Prompt starts a turn, unless blocks is empty. An empty id is made from the time.
func (b *Builder) Prompt(id string, blocks []domain.Block, extensions jsontext.Value) {
	if len(blocks) == 0 {
		return
	}
	if b.bytes >= PartBytes && b.ID != "" && len(b.turnIDs) > 0 {
		b.flush(false)
	}
	clear(b.messageIDs)
	clear(b.calls)
	id = unique(b.turnIDs, cmp.Or(id, b.now.String()))
	b.turns = append(b.turns, &Turn{ID: id, At: b.now, Last: b.now, Prompt: blocks, Extensions: extensions})
}

func unique(uses map[string]int, id string) string {
	if uses[id]++; uses[id] > 1 {
		return id + "#" + strconv.Itoa(uses[id])
	}
	return id
}

// Turn returns the current turn.
func (b *Builder) Turn() *Turn {
	if len(b.turns) == 0 {
		b.turns = append(b.turns, &Turn{At: b.now})
	}
	return b.turns[len(b.turns)-1]
}

// Report adds an event that has no bearing on how the turn ends.
func (b *Builder) Report(event domain.Event) {
	turn := b.Turn()
	turn.Steps, turn.Last = append(turn.Steps, Step{b.now, event}), max(turn.Last, b.now)
}

// Say adds a whole message, unless it is empty.
func (b *Builder) Say(role domain.Role, id string, blocks ...domain.Block) {
	b.SayWith(role, id, blocks, nil)
}

// SayWith is Say for a message with extensions.
func (b *Builder) SayWith(role domain.Role, id string, blocks []domain.Block, extensions jsontext.Value) {
	blocks = slices.DeleteFunc(blocks, func(block domain.Block) bool { return block.IsText() && block.Text == "" })
	if len(blocks) == 0 {
		return
	}
	if role != domain.System {
		b.goOn(role == domain.Assistant)
	}
	id = unique(b.messageIDs, cmp.Or(id, b.Turn().ID+"/"+string(role)))
	b.Report(domain.Message{Role: role, MessageID: id, Content: blocks, Extensions: extensions})
}

// goOn takes back the end of a turn that turns out to continue.
func (b *Builder) goOn(answered bool) {
	turn := b.Turn()
	if turn.Error != nil {
		b.Notice("error", turn.Error.Message)
	}
	turn.StopReason, turn.Error, turn.Answered = "", nil, answered
}

// Notice adds a remark that is no part of the conversation.
func (b *Builder) Notice(severity, title string) {
	if title != "" {
		b.Report(domain.Notice{Severity: severity, Title: title})
	}
}

// Compacted notes that the agent replaced its context with a summary.
func (b *Builder) Compacted(id, summary string) {
	event := domain.Compaction{CompactionID: cmp.Or(id, b.now.String()), Mode: domain.Replace, Status: "completed"}
	if summary != "" {
		event.Summary = []domain.Block{domain.Text(summary)}
	}
	b.Report(event)
}

// Keep adds a record of a kind that the reader does not know. It copies record.
func (b *Builder) Keep(kind string, record []byte) {
	b.kept++
	b.Report(domain.Unknown{SessionUpdate: kind, Data: slices.Clone(record)})
}

// Skip notes, in the session and for the report, that a record is unreadable.
func (b *Builder) Skip(what string, cause error) {
	b.Notice("warning", "A damaged record was left out here: "+what)
	b.Miss(what, cause)
}

// Miss notes for the report that something is unreadable. The session is then
// read again by the next import.
func (b *Builder) Miss(what string, cause error) {
	if b.Damaged++; b.Damaged == 1 {
		b.Problem = what + " is damaged (" + cause.Error() + ")"
	}
}

// End ends the turn, unless it has ended already.
func (b *Builder) End(stopReason string) {
	if !b.Turn().Ended() {
		b.stop(stopReason, nil)
	}
}

// Cancel ends the turn as one that the user stopped.
func (b *Builder) Cancel() { b.stop(domain.StopCancelled, nil) }

// Fail ends the turn with the agent's error. Between turns, it is only a notice.
func (b *Builder) Fail(message string) {
	if message = cmp.Or(message, "the agent failed"); b.Turn().ID == "" || b.Turn().StopReason != "" {
		b.Notice("error", message)
		return
	}
	b.goOn(false)
	b.stop("", domain.Errorf(domain.AgentError, "%s", message))
}

func (b *Builder) stop(reason string, err *domain.Error) {
	turn := b.Turn()
	turn.StopReason, turn.Error, turn.Last = reason, err, max(turn.Last, b.now)
}
