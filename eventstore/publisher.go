package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	wsql "github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"

	"turnlog/domain"
)

// eventVersion is the version of every event's JSON shape.
const eventVersion = 1

// insertSizes are the row counts that have an INSERT, largest first. A few
// fixed sizes let every statement be prepared once.
var insertSizes = []int{64, 8, 1}

// eventPublisher inserts events through watermill-sql's Publisher, one message
// each. It is also that Publisher's schema adapter.
type eventPublisher struct {
	publisher *wsql.Publisher
	// messages is reused for every insert. A message's payload is the event's
	// JSON, and its context holds its place, which is cheaper than metadata.
	messages []*message.Message
	inserts  map[int]string
	args     []any
}

type place struct {
	stream, seq int64
	at          domain.Time
	eventType   string
}

type placeKey struct{}

func placeOf(m *message.Message) *place { return m.Context().Value(placeKey{}).(*place) }

func newEventPublisher(db wsql.ContextExecutor) (p *eventPublisher, err error) {
	p = &eventPublisher{inserts: map[int]string{}}
	for range insertSizes[0] {
		p.messages = append(p.messages, message.NewMessageWithContext(context.WithValue(uncancelled, placeKey{}, &place{}), "", nil))
	}
	for _, size := range insertSizes {
		rows := make([]string, size)
		for i := range rows {
			rows[i] = fmt.Sprintf("(%d,?,?,?)", i)
		}
		p.inserts[size] = fmt.Sprintf(`INSERT OR ROLLBACK INTO events (stream, seq, at, type, version, data)
			SELECT ?, ? + column1, column2, column3, %d, CAST(column4 AS TEXT) FROM (VALUES %s)`, eventVersion, strings.Join(rows, ","))
	}
	p.publisher, err = wsql.NewPublisher(db, wsql.PublisherConfig{SchemaAdapter: p}, nil)
	return p, err
}

// publish inserts consecutive records of one stream.
func (p *eventPublisher) publish(stream int64, records []domain.Record) error {
	defer p.release()
	for _, size := range insertSizes {
		for ; len(records) >= size; records = records[size:] {
			for i, record := range records[:size] {
				p.messages[i].Payload = message.Payload(record.Event)
				*placeOf(p.messages[i]) = place{stream, record.Seq, record.At, record.Type}
			}
			if err := p.publisher.Publish("events", p.messages[:size]...); err != nil {
				return err
			}
		}
	}
	return nil
}

// release lets go of the payloads, any of which may be huge.
func (p *eventPublisher) release() {
	for _, m := range p.messages {
		m.Payload = nil
	}
	clear(p.args[:cap(p.args)])
}

// InsertQuery implements wsql.SchemaAdapter.
func (p *eventPublisher) InsertQuery(params wsql.InsertQueryParams) (wsql.Query, error) {
	first := placeOf(params.Msgs[0])
	p.args = append(p.args[:0], first.stream, first.seq)
	for _, m := range params.Msgs {
		at := placeOf(m)
		p.args = append(p.args, int64(at.at), at.eventType, []byte(m.Payload))
	}
	return wsql.Query{Query: p.inserts[len(params.Msgs)], Args: p.args}, nil
}

// The rest of wsql.SchemaAdapter serves subscribers, which have their own
// adapter in projections, and Open creates the tables.

func (*eventPublisher) SelectQuery(wsql.SelectQueryParams) (wsql.Query, error) {
	return wsql.Query{}, errors.ErrUnsupported
}

func (*eventPublisher) UnmarshalMessage(wsql.UnmarshalMessageParams) (wsql.Row, error) {
	return wsql.Row{}, errors.ErrUnsupported
}

func (*eventPublisher) SchemaInitializingQueries(wsql.SchemaInitializingQueriesParams) ([]wsql.Query, error) {
	return nil, errors.ErrUnsupported
}

func (*eventPublisher) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }
