package projections

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strconv"
	"time"

	wsql "github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
)

// The consumers' names in the offsets table.
const (
	modelsName = "models"
	searchName = "search"
)

func (f *file) addConsumers(writer *conn) (err error) {
	f.models = &consumer{name: modelsName, stride: 16384, delay: 100 * time.Millisecond, handle: project}
	f.search = &consumer{name: searchName, stride: 1024, delay: 250 * time.Millisecond, handle: index, follows: f.models}
	for _, c := range []*consumer{f.models, f.search} {
		c.file, c.hurry, c.attempted = f, make(chan struct{}, 1), make(chan struct{})
		if c.offset, err = offsetOf(writer, c.name); err != nil {
			return err
		}
	}
	return nil
}

// start runs the Router until the file is stopped.
func (f *file) start(damaged func(error)) error {
	// Close waits for a handler however long it takes, since it holds the connection.
	router, err := message.NewRouter(message.RouterConfig{CloseTimeout: time.Hour}, nil)
	if err != nil {
		return err
	}
	for _, c := range []*consumer{f.models, f.search} {
		c.damaged = damaged
		subscriber, err := wsql.NewSubscriber(subscription{c}, wsql.SubscriberConfig{
			ConsumerGroup: c.name, SchemaAdapter: subscription{c}, OffsetsAdapter: offsets{}, BackoffManager: c,
			// A deadline would give up on a slow handler and leave it running.
			AckDeadline: new(time.Duration(0)),
		}, nil)
		if err != nil {
			return err
		}
		router.AddConsumerHandler(c.name, "events", subscriber, c.receive)
	}
	f.runner.Go(func() {
		if err := router.Run(f.running); err != nil {
			slog.Error("cannot feed the read models", "error", err)
		}
	})
	return nil
}

// receive handles one range. It acknowledges even a failure, which has spoilt
// the transaction: after a nack the Subscriber would try again inside it, on
// top of what the failed attempt wrote.
func (c *consumer) receive(m *message.Message) error {
	tx, _ := wsql.TxFromContext(m.Context())
	_ = tx.(*transaction).attempt(func(writer *conn) error {
		after, _ := c.reached()
		last, err := strconv.ParseInt(m.UUID, 10, 64)
		if err != nil {
			return err
		}
		return c.handle(m.Context(), writer, after, last)
	})
	return nil
}

// subscription is a consumer's database and schema adapter for watermill-sql.
// Its one message at a time is a range of positions, named by the last.
type subscription struct{ *consumer }

func (s subscription) SelectQuery(wsql.SelectQueryParams) (wsql.Query, error) {
	after, _ := s.reached()
	available, _ := s.available()
	if s.follows != nil {
		return wsql.Query{Query: `SELECT ?1 WHERE ?1 > ?2`, Args: []any{min(after+s.stride, available), after}}, nil
	}
	// Deleted sessions leave gaps, and this offset must name an event.
	return wsql.Query{
		Query: `SELECT position FROM log.events WHERE position >= ? ORDER BY position LIMIT 1`,
		Args:  []any{max(after+1, min(after+s.stride, available))},
	}, nil
}

func (subscription) UnmarshalMessage(params wsql.UnmarshalMessageParams) (row wsql.Row, err error) {
	err = params.Row.Scan(&row.Offset)
	row.Msg = message.NewMessage(strconv.FormatInt(row.Offset, 10), nil)
	return row, err
}

func (subscription) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }

// BeginTx takes the writing connection until the transaction ends.
func (s subscription) BeginTx(ctx context.Context, _ *sql.TxOptions) (wsql.Tx, error) {
	writer, err := s.file.take(ctx, s.file.writer)
	if err != nil {
		return nil, err
	}
	if err := writer.exec(`BEGIN IMMEDIATE`); err != nil {
		s.file.writer <- writer
		return nil, err
	}
	return &transaction{consumer: s.consumer, writer: writer}, nil
}

// offsets is watermill-sql's offsets adapter.
type offsets struct{}

func (offsets) AckMessageQuery(params wsql.AckMessageQueryParams) (wsql.Query, error) {
	return wsql.Query{
		Query: `UPDATE offsets SET position = ?1, event = ` + eventIdentity + ` WHERE consumer = ?2`,
		Args:  []any{params.LastRow.Offset, params.ConsumerGroup},
	}, nil
}

func (offsets) ConsumedMessageQuery(wsql.ConsumedMessageQueryParams) (wsql.Query, error) {
	return wsql.Query{}, nil
}

func (offsets) BeforeSubscribingQueries(wsql.BeforeSubscribingQueriesParams) ([]wsql.Query, error) {
	return nil, nil
}

// The rest of the library's interfaces goes unused: eventstore publishes,
// openFile creates the tables, and every query runs in a transaction.

func (offsets) NextOffsetQuery(wsql.NextOffsetQueryParams) (wsql.Query, error) {
	return wsql.Query{}, errors.ErrUnsupported
}

func (offsets) SchemaInitializingQueries(wsql.OffsetsSchemaInitializingQueriesParams) ([]wsql.Query, error) {
	return nil, errors.ErrUnsupported
}

func (subscription) InsertQuery(wsql.InsertQueryParams) (wsql.Query, error) {
	return wsql.Query{}, errors.ErrUnsupported
}

func (subscription) SchemaInitializingQueries(wsql.SchemaInitializingQueriesParams) ([]wsql.Query, error) {
	return nil, errors.ErrUnsupported
}

func (subscription) ExecContext(context.Context, string, ...any) (wsql.Result, error) {
	return nil, errors.ErrUnsupported
}

func (subscription) QueryContext(context.Context, string, ...any) (wsql.Rows, error) {
	return nil, errors.ErrUnsupported
}
