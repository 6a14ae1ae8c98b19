package bridge

import (
	"encoding/json/jsontext"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// session is a session as the editor knows it. Bridge.mu guards it.
type session struct {
	id     string
	editor editor
	peer   *jsonrpc.Peer
	lines  *jsonrpc.Lines
	// head starts each session/update, and frames holds those not yet handed to lines.
	head, frames []byte

	// seq and at name the last event taken.
	seq     int64
	at      domain.Time
	opening *opening

	options []domain.ConfigOption
	// renamed is true while the user's name for the session overrides the agent's.
	renamed bool
	calls   map[string]*call
	// unsent is the call whose latest change waits for more of its output.
	unsent *call

	prompts []*prompt
	// turn is the editor's prompt that began the open turn, or nil for anyone else's.
	turn      *prompt
	questions []*question
	// visits holds the ids of the URL elicitations that the editor was sent.
	visits map[string]bool
}

// track starts a session afresh. If the editor had it open, its prompts go on. b.mu is held.
func (b *Bridge) track(id string) *session {
	s := b.sessions[id]
	if s == nil {
		s = &session{}
		b.sessions[id] = s
	}
	s.withdrawAll()
	s.failOpening(domain.Errorf(domain.Interrupted, "the session was opened again meanwhile"))
	*s = session{
		id: id, editor: b.editor, peer: b.peer, lines: b.lines, prompts: s.prompts, turn: s.turn, calls: map[string]*call{}, visits: map[string]bool{},
		head: []byte(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":` + encode(id).String() + `,"update":`),
	}
	return s
}

// forget drops a session, and ends what waits on it with cause. b.mu is held.
func (b *Bridge) forget(s *session, cause error) {
	s.withdrawAll()
	s.failCalls(cause)
	delete(b.sessions, s.id)
}

// open returns a session that the editor has open. b.mu is held.
func (b *Bridge) open(id string) (*session, error) {
	if s := b.sessions[id]; s != nil {
		return s, nil
	}
	return nil, domain.Errorf(domain.SessionNotFound, "the session %.100q is not open; load it, or start a new one", id)
}

func (s *session) failCalls(cause error) {
	s.failOpening(cause)
	for len(s.prompts) > 0 {
		s.finish(s.prompts[0], "", cause)
	}
}

func (s *session) failOpening(cause error) {
	if s.opening != nil {
		s.opening.done <- cause
		s.opening = nil
	}
}

// take shows records until the editor has enough to read, and returns the others.
func (s *session) take(records []domain.Record) []domain.Record {
	defer s.flush()
	for i, record := range records {
		if len(s.frames) >= mostQueued {
			return records[i:]
		}
		if record.Seq <= s.seq {
			continue
		}
		s.seq, s.at = record.Seq, record.At
		if !s.showChunk(record) {
			if event, err := record.Decode(); err == nil {
				s.show(event)
			} else {
				s.remark("error", "turnlog cannot read part of this session", err.Error()+"; run `turnlog verify`.")
			}
		}
		if s.opening != nil {
			s.finishOpening()
		}
	}
	if s.opening == nil {
		s.sendCall()
	}
	return nil
}

// showChunk sends the agent's chunk of plain text by the shortest way, since
// nearly all events are those. It reports false for any other event.
func (s *session) showChunk(record domain.Record) bool {
	chunk, ok := record.DecodeChunk()
	kind := chunkKinds[chunk.Role]
	if !ok || kind == "" {
		return false
	}
	if s.sendCall(); !s.silent() {
		// Both strings were valid JSON a moment ago.
		frame := append(append(append(s.frames, s.head...), `{"sessionUpdate":"`...), kind...)
		frame, _ = jsontext.AppendQuote(append(frame, `","messageId":`...), chunk.MessageID)
		frame, _ = jsontext.AppendQuote(append(frame, `,"content":{"type":"text","text":`...), chunk.Content[0].Text)
		s.frames = append(frame, "}}}}\n"...)
	}
	return true
}

func (s *session) silent() bool { return s.opening != nil && s.opening.silent }

// update sends an update of a kind, if the editor takes that.
func (s *session) update(kind string, fields any, extensions jsontext.Value) {
	if s.silent() || !s.editor.takes(kind) {
		return
	}
	s.write(encode(struct {
		Kind   string         `json:"sessionUpdate"`
		Fields jsontext.Value `json:",embed"`
	}{kind, extend(encode(fields), extensions)}))
}

func (s *session) write(update jsontext.Value) {
	s.frames = append(append(append(s.frames, s.head...), update...), "}}\n"...)
}

// flush hands the updates over. It comes before any other frame, and before Bridge.mu is released.
func (s *session) flush() {
	if len(s.frames) == 0 {
		return
	}
	_ = s.lines.Write(s.frames[:len(s.frames)-1]) // It only queues.
	if s.frames = s.frames[:0]; cap(s.frames) > 2*mostQueued {
		s.frames = nil
	}
}

// notify sends a notification other than an update, in its place among those.
func (s *session) notify(method string, params any) {
	if !s.silent() {
		s.flush()
		_ = s.peer.Notify(method, params) // It only queues.
	}
}
