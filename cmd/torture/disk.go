//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// diskVariable names the small disk to the copy of this program that runs beside it.
const diskVariable = "TORTURE_DISK"

// diskTrial runs fullDisk in a mount namespace of its own, which has a small tmpfs.
func diskTrial(r *rig) {
	disk := r.path("disk")
	r.check(os.Mkdir(disk, 0o700))
	beside := func(command ...string) (string, error) {
		cmd := exec.CommandContext(r.ctx, "unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"`, disk}, command...)...)
		cmd.Env = append(os.Environ(), diskVariable+"="+disk)
		// The copy ends its own servers when its stdin closes.
		cmd.Cancel = nil
		stdin, err := cmd.StdinPipe()
		r.check(err)
		defer context.AfterFunc(r.ctx, func() { _ = stdin.Close() })()
		output, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(output)), err
	}
	if output, err := beside("true"); err != nil {
		r.failf("%w: this user may not mount a tmpfs in a namespace (%v) %s", errSkipped, err, output)
	}
	self, err := os.Executable()
	r.check(err)
	output, err := beside(self, r.turnlog)
	if err != nil {
		r.failf("%s", output)
	}
	for line := range strings.SplitSeq(output, "\n") {
		r.print(line)
	}
}

func beOnSmallDisk(disk, turnlog string) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		cancel()
	}()
	if err := runTrial(ctx, options{turnlog: turnlog}, func(r *rig) { fullDisk(r, disk) }, func(line string) { fmt.Println(line) }); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// smallDisk is a server's disk, and a client that watches it fill.
type smallDisk struct {
	*rig
	ballast string
	seen    *witness
	told    chan domain.Storage
	asked   chan *client.Question
}

func fullDisk(r *rig, disk string) {
	r.data = filepath.Join(disk, "data")
	d := &smallDisk{rig: r, ballast: filepath.Join(disk, "ballast"), seen: newWitness(), told: make(chan domain.Storage, 100), asked: make(chan *client.Question, 100)}
	s := r.startNew()
	c := s.connect(client.Handlers{
		Events: d.seen.see, Question: func(q *client.Question) { d.asked <- q },
		Notification: func(n *client.Notification) {
			var storage domain.Storage
			if n.Method == "ui/server.storage" && n.Decode(&storage) == nil {
				d.told <- storage
			}
		},
	})
	talking, asking := c.create(polite), c.create(stubborn)
	d.goOnWhenSpaceReturns(c, talking, asking)
	d.stopWhileFull(s, c, talking)
	c.Close()
	d.startWhileFull()

	s = r.start()
	var compared tally
	r.check(s.gather([]string{talking, asking}, d.seen).judge(&compared))
	c = s.connect(client.Handlers{})
	defer c.Close()
	c.verify()
	s.stop()
	d.fill()
	d.startWhileFull()
	r.notef("compared %v", compared)
}

func (d *smallDisk) fill() {
	file, err := os.OpenFile(d.ballast, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	d.check(err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.failf("fill the disk: %w", err)
	}
}

func (d *smallDisk) awaitNews(ok bool) {
	if storage := receive(d.rig, "the client is told about the disk", d.told); storage.OK != ok || (!ok && !strings.Contains(storage.Message, "space")) {
		d.failf("the client was told %+v", storage)
	}
}

func (d *smallDisk) goOnWhenSpaceReturns(c *conn, talking, asking string) {
	const later = 3000
	talked := c.begin("ui/session.prompt", prompt(talking,
		fixture.Step{Touch: d.path("began")}, fixture.Step{WaitFile: d.path("full")}, chunks(later, 100), fixture.Step{Touch: d.path("spoken")}))
	cancelled := c.begin("ui/session.prompt", prompt(asking, fixture.Step{IgnoreCancel: true}, ask("open"), fixture.Step{Touch: d.path("released")}))
	question := receive(d.rig, "the agent asks", d.asked)
	d.until("the turn begins", func() bool { return exists(d.path("began")) })
	before := c.list()
	d.fill()

	// The cancel's own events are the first that do not fit.
	c.must("ui/session.cancel", on(asking), nil)
	d.until("the agent's question is cancelled", func() bool { return exists(d.path("released")) })
	d.awaitNews(false)
	d.touch("full")
	d.until("the agent has spoken", func() bool { return exists(d.path("spoken")) })
	c.refused(domain.StorageFailed, "ui/session.prompt", params{"sessionId": asking, "prompt": "Too late."})
	c.refused(domain.StorageFailed, "ui/session.rename", params{"sessionId": asking, "name": "Too late"})
	c.refused(domain.StorageFailed, "ui/permission.respond", params{"sessionId": asking, "requestId": question.Permission.RequestID, "outcome": domain.Selected("allow")})
	c.must("ui/session.snapshot", on(talking), nil)
	if now := c.list(); !slices.Equal(now, before) || slices.ContainsFunc(before, func(s summary) bool { return d.seen.last(s.ID) > s.Seq }) {
		d.failf("something was shown that cannot have been stored: %v became %v", before, now)
	}

	head := d.seen.last(talking)
	d.check(os.Remove(d.ballast))
	d.awaitNews(true)
	d.check(receive(d.rig, "the turn goes on", talked))
	d.check(receive(d.rig, "the cancelled turn ends", cancelled))
	if got := d.seen.last(talking) - head; got <= later {
		d.failf("%d events followed when space returned, for %d chunks", got, later)
	}
	d.notef("on a full disk a cancel worked and nothing was shown; %d chunks followed when space returned", later)
}

// stopWhileFull stops the server while an agent's output waits for room in the write queue.
func (d *smallDisk) stopWhileFull(s *server, c *conn, id string) {
	c.begin("ui/session.prompt", prompt(id,
		fixture.Step{Touch: d.path("began again")}, fixture.Step{WaitFile: d.path("full again")}, chunks(1, 8<<20),
		fixture.Step{WaitFile: d.path("told")}, chunks(1, 4<<20), chunks(1, 4<<20), fixture.Step{Touch: d.path("backed up")}, chunks(-1, 100)))
	d.until("the turn begins", func() bool { return exists(d.path("began again")) })
	d.fill()
	d.touch("full again")
	d.awaitNews(false)
	d.touch("told")
	d.until("the write queue is full", func() bool { return exists(d.path("backed up")) })
	if s.terminate() == 0 || !strings.Contains(s.said(), "space") {
		d.failf("a stop that lost events must say so, but said: %s", s.said())
	}
	d.notef("a stop on a full disk left no process")
}

// startWhileFull accepts a server that runs, or one that blames the disk. It then frees the disk.
func (d *smallDisk) startWhileFull() {
	d.fill()
	if s := d.launch(); s.listens() {
		s.terminate()
		d.notef("a start on a full disk served")
	} else if receive(d.rig, "the server gives up", s.exited); !strings.Contains(s.said(), "space") || strings.Contains(s.said(), "damaged") {
		d.failf("a start on a full disk must blame the disk, but said: %s", s.said())
	} else {
		d.notef("a start on a full disk was refused: %s", strings.TrimSpace(s.said()))
	}
	d.check(os.Remove(d.ballast))
}
