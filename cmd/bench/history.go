package main

import (
	"bytes"
	"encoding/json/v2"
	"os"

	"turnlog/domain"
)

// mostHistoryMB is the goal for the memory of each job on a history.
const mostHistoryMB = 150

// past is a folder whose home holds other programs' sessions.
type past struct {
	*folder
	sessions, bytes, events int
	files                   []string
}

// history imports 2,000 sessions of 200 MB, and a tenth of that, and works on
// them. The long jobs run as commands with no server, so each has a peak of its own.
func history(b *bench) {
	sides := []*past{{sessions: b.scaled(200)}, {sessions: b.scaled(2000)}}
	for _, p := range sides {
		p.folder = b.newFolder()
		p.files = generate(b, p.home, p.sessions)
		for _, file := range p.files {
			info, err := os.Stat(file)
			b.check(err)
			p.bytes += int(info.Size())
		}
	}
	linear := func(name string, measure func(*past) *row) []*row {
		rows := each(sides, func(p *past) *row {
			r := measure(p).of(p.bytes/1000, "kB")
			return r.atMost(mostHistoryMB, megabytes(r.peak), " MB")
		})
		b.addLinear(name, rows)
		return rows
	}
	beside := func(name string, rows, others []*row, goal float64) {
		b.addLinear(name, others)
		for i, r := range rows {
			r.atMost(goal, ratio(r.wall, others[i].wall), "× "+name)
		}
	}
	jq := each(sides, func(p *past) *row {
		return b.finish(b.command("jq", append([]string{"-c", "."}, p.files...)...)).of(p.bytes/1000, "kB")
	})
	indexing := map[*past]*row{}
	beside("jq", linear("import/socket", func(p *past) *row {
		p.serve()
		// The server goes on to index by itself, and would disturb the next side.
		defer func() { indexing[p] = timed(p.folder, p.settle) }()
		return timed(p.folder, func() {
			var report domain.ImportReport
			p.control.call("ui/history.import", object{}, &report)
			p.events = p.added(report, p.sessions)
		})
	}), jq, 1)
	linear("index-the-rest", func(p *past) *row { return indexing[p] })

	rg := medians(b, sides, func(p *past, _ int) *row {
		var found bytes.Buffer
		cmd := b.command("rg", "--no-config", "--hidden", "--no-ignore", "--files-with-matches", rareWord, p.home)
		cmd.Stdout = &found
		r := b.finish(cmd)
		b.expect("files by rg", bytes.Count(found.Bytes(), []byte("\n")), 1)
		return r
	})
	search := func(name string, hits func(*past) int) {
		rows := medians(b, sides, func(p *past, _ int) *row { return timed(p.folder, func() { b.expect("hits", hits(p), 1) }) })
		b.addFlat(name, rows)
		rows[1].atMost(0.5, ratio(rows[1].wall, rg[1].wall), "× rg")
	}
	byCommand := func(p *past) int {
		var found struct {
			Hits []domain.Hit `json:"hits"`
		}
		p.ask(&found, "search", rareWord)
		return len(found.Hits)
	}
	b.add("rg/small", rg[0])
	b.add("rg/large", rg[1])
	search("search/socket", func(p *past) int { return p.control.search(rareWord) })
	search("search/cli", byCommand)
	linear("export/socket", func(p *past) *row {
		p.stop()
		p.serve()
		var sessions []domain.Summary
		p.control.call("ui/session.list", object{}, &sessions)
		b.expect("sessions", len(sessions), p.sessions)
		defer p.stop()
		return timed(p.folder, func() {
			for _, session := range sessions {
				b.expect("or more bytes", min(p.control.export(session.ID, "md"), 1), 1)
			}
		})
	})
	search("search/cli-without-server", byCommand)
	command := func(name string, job func(*past)) []*row {
		return linear(name, func(p *past) *row { return timed(p.folder, func() { job(p) }) })
	}
	command("import-again/cli", func(p *past) {
		var report domain.ImportReport
		p.ask(&report, "import")
		p.added(report, 0)
	})
	rebuilt := command("rebuild/cli", func(p *past) {
		var result map[string]int
		p.ask(&result, "rebuild")
		b.expect("events", result["events"], p.events)
	})
	for i, p := range sides {
		p.noteDisk(rebuilt[i])
	}
	command("verify/cli", func(p *past) {
		var verdict domain.Verdict
		p.ask(&verdict, "verify")
		b.expect("events", int(verdict.Events), p.events)
	})
	command("delete-all/cli", func(p *past) {
		p.cli(nil, "delete", "--older-than", "2999-01-01", "--yes")
		b.expect("sessions left", terminal{p.folder}.list(), 0)
	})
}

func (p *past) ask(result any, args ...string) {
	p.check(json.Unmarshal(terminal{p.folder}.output(append(args, "--json")...), result))
}

// added checks an import's report, and returns the number of events.
func (p *past) added(report domain.ImportReport, wantSessions int) (events int) {
	sessions := 0
	for _, source := range report.Sources {
		p.expect("problems", len(source.Problems), 0)
		sessions, events = sessions+source.Sessions, events+source.Events
	}
	p.expect("imported sessions", sessions, wantSessions)
	return events
}
