package gateway

import (
	"context"
	"io"
	"iter"

	"turnlog/domain"
)

// Services is what the gateway's methods call.
type Services struct {
	Sessions Sessions
	Agents   Agents
	Catalog  Catalog
	Log      Log
	Views    Views
	History  History
}

// Sessions runs commands against sessions. The methods that return a Commit,
// and Submit, do not wait for an agent or the disk.
type Sessions interface {
	Create(context.Context, domain.CreateRequest) (domain.Created, error)
	Fork(context.Context, domain.ForkRequest) (domain.Created, error)
	Load(context.Context, domain.LoadRequest) (bool, error)
	Submit(context.Context, domain.PromptRequest) (domain.Submitted, error)
	Cancel(ctx context.Context, sessionID string) (domain.Commit, error)
	MoveQueued(ctx context.Context, sessionID, queueID string, status domain.QueueStatus) (domain.Commit, error)
	Rename(ctx context.Context, sessionID, name string) (domain.Commit, error)
	SetOption(ctx context.Context, sessionID, optionID string, value any) ([]domain.ConfigOption, error)
	CloseSession(ctx context.Context, sessionID string) error
	Answer(context.Context, domain.Answer) (domain.Commit, error)
	Questions(sessionID string) []domain.Question
	Rules(ctx context.Context, sessionID string) (domain.Rules, error)
	Revoke(ctx context.Context, sessionID, tool string) (rememberedByAgent bool, err error)
	Folders(folder string) (domain.Folders, error)
	Files(ctx context.Context, sessionID, query string, limit int) ([]domain.WorkspaceFile, error)
	Turns() int
}

// Agents looks after agents' processes.
type Agents interface {
	Entries(ctx context.Context, refresh bool, env map[string]string) ([]domain.CatalogEntry, error)
	Install(ctx context.Context, agentID string, env map[string]string, progress func(domain.InstallProgress)) (domain.CatalogEntry, error)
	ResolveLaunch(ctx context.Context, profileID string, env map[string]string) (domain.Launch, error)
	Probe(ctx context.Context, profileID string, env map[string]string, keep bool) (domain.Probed, error)
	Authenticate(ctx context.Context, profileID, methodID string, env map[string]string, show func(domain.LoginLink)) error
	Logout(ctx context.Context, profileID string, env map[string]string) error
	AgentSessions(ctx context.Context, profileID string) ([]domain.Summary, error)
	Restart(ctx context.Context, profileID string, env map[string]string, onlyIdle bool) error
	Stderr(profileID string, env map[string]string) (domain.Diagnostics, error)
}

// Catalog gives the settings as the PATH in a client's environment shows them.
type Catalog interface {
	SettingsIn(env map[string]string) domain.AgentSettings
}

// Log reads committed events.
type Log interface {
	Head(ctx context.Context, sessionID string) (int64, error)
	Read(ctx context.Context, sessionID string, after int64) ([]domain.Record, error)
	Follow(ctx context.Context, sessionID string, after int64) iter.Seq2[[]domain.Record, error]
	Storage() (domain.Storage, <-chan struct{})
	Backup(ctx context.Context, path string) error
}

// Views reads the read models.
type Views interface {
	List(context.Context, domain.ListQuery) ([]domain.Summary, error)
	Forks(ctx context.Context, sessionID string) ([]domain.Summary, error)
	Snapshot(context.Context, domain.SnapshotQuery) (domain.Snapshot, error)
	Item(context.Context, domain.ItemQuery) (any, error)
	Inspect(context.Context, domain.ItemQuery) (domain.EventPage, error)
	Watch(context.Context) iter.Seq2[domain.Changes, error]
	Search(context.Context, domain.SearchQuery) ([]domain.Hit, error)
	Rebuild(ctx context.Context, progress func(domain.Progress)) (events int64, err error)
}

// History does the jobs that span the log, the read models and the host.
type History interface {
	Delete(ctx context.Context, sessionID string) error
	DeleteMany(ctx context.Context, request domain.DeleteRequest, progress func(domain.Progress)) (deleted int, err error)
	Export(ctx context.Context, sessionID, format string, out io.Writer) error
	Import(ctx context.Context, request domain.ImportRequest, env map[string]string, progress func(domain.Progress)) (domain.ImportReport, error)
	Verify(ctx context.Context, progress func(domain.Progress)) (domain.Verdict, error)
}
