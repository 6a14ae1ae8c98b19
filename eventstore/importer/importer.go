package importer

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/claude"
	"turnlog/eventstore/importer/codex"
	"turnlog/eventstore/importer/copilot"
	"turnlog/eventstore/importer/devmentorai"
	"turnlog/eventstore/importer/gemini"
	"turnlog/eventstore/importer/opencode"
	"turnlog/eventstore/importer/source"
)

// Target is the log that an import adds to.
type Target interface {
	// Origin returns the session that another program's id leads to, if any.
	Origin(ctx context.Context, origin string) (sessionID string, deleted bool, err error)
	// Deleted reports whether a session with this id existed and was deleted.
	Deleted(ctx context.Context, sessionID string) (bool, error)
	// Records yields a session's committed events after a seq. It is called from inside build.
	Records(ctx context.Context, sessionID string, after int64) iter.Seq2[domain.Record, error]
	// Extend runs build with the session locked against live commands and all
	// its events committed. An id that does not exist gives an empty Session.
	// build applies commands to the session and returns the batch, which is
	// stored atomically, or not at all if it has no records. If build fails,
	// the state is reloaded. Extend waits for room in the write queue, but not
	// for the commit.
	Extend(ctx context.Context, sessionID string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error)
}

// formats is in the order of import. DevMentorAI comes first, so that a session
// which it ran through one of the agents keeps the name that it has there.
var formats = []source.Format{devmentorai.Format, claude.Format, codex.Format, gemini.Format, copilot.Format, opencode.Format, exportFormat}

// Kinds are the names of the formats.
var Kinds = func() (kinds []string) {
	for _, format := range formats {
		kinds = append(kinds, format.Kind)
	}
	return kinds
}()

// Run imports what request names, and returns once that is committed. env
// gives the variables that say where the usual folders are. progress, which
// may be nil, is called about once for each hundredth of the sessions.
//
// Run fails only for a bad request, a cancel or a failure of the log. The
// report then covers what came before.
func Run(ctx context.Context, target Target, request domain.ImportRequest, env func(name string) string, progress func(domain.Progress)) (domain.ImportReport, error) {
	var report domain.ImportReport
	places, err := placesOf(request, env)
	if err != nil {
		return report, err
	}
	if request.Cwd != "" {
		if request.Cwd, err = filepath.Abs(request.Cwd); err != nil {
			return report, err
		}
	}
	total := 0
	for _, p := range places {
		defer p.found.Close()
		held := func(name string) bool { return source.Exists(filepath.Join(p.path, name)) }
		if request.Path != "" || p.format.Holds == nil || slices.ContainsFunc(p.format.Holds, held) {
			p.format.Find(ctx, p.path, &p.found)
		}
		if len(p.found.Items) == 0 && request.Path != "" {
			p.found.Fail(p.path, errors.New("it holds no "+p.format.Kind+" history; check the kind and the path"))
		}
		total += len(p.found.Items)
	}
	if request.DryRun {
		target = &rehearsal{Target: target}
	}
	// An import keeps little and discards much, so the collector would run every
	// few megabytes. Holding these bytes spaces it out, for this call only.
	defer runtime.KeepAlive(make([]byte, 10<<20))
	r := &run{target: target, request: request, created: map[string]string{}}
	done := 0
	for _, p := range places {
		r.tally = newTally(p.format.Kind, p.path)
		for _, item := range p.found.Items {
			if err = r.item(ctx, item); err != nil {
				break
			}
			if done++; progress != nil && (done == 1 || done*100/total != (done-1)*100/total) {
				progress(domain.Progress{Job: "import", Done: int64(done), Total: int64(total)})
			}
		}
		err = cmp.Or(err, r.settle(ctx, 0))
		if report.Sources = append(report.Sources, r.tally.total()); err != nil {
			break
		}
	}
	return report, err
}

// place is a folder or file to import from.
type place struct {
	format source.Format
	path   string
	found  source.Found
}

func placesOf(request domain.ImportRequest, env func(string) string) (places []*place, err error) {
	if (request.Kind != "" || request.Path != "") && !slices.Contains(Kinds, request.Kind) {
		return nil, domain.Errorf(domain.InvalidParams, "%q is no kind of history; name one of %s", request.Kind, strings.Join(Kinds, ", "))
	}
	home := cmp.Or(env("HOME"), env("USERPROFILE"))
	for _, format := range formats {
		named := format.Kind == request.Kind
		if !named && request.Kind != "" {
			continue
		}
		path := request.Path
		if path == "" && format.Folder != nil {
			// With no home, the folder would be relative to wherever the server runs.
			if folder := format.Folder(home, env); home != "" || filepath.IsAbs(folder) {
				path = folder
			}
		}
		_, missing := os.Stat(path)
		switch {
		case named && path == "":
			return nil, domain.Errorf(domain.InvalidParams, "there is no usual folder for %s; give the path to import", format.Kind)
		case named && missing != nil:
			return nil, domain.Errorf(domain.InvalidParams, "cannot read the %s history: %v; give the path of its data folder", format.Kind, missing)
		case !errors.Is(missing, os.ErrNotExist):
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
			places = append(places, &place{format: format, path: path})
		}
	}
	return places, nil
}
