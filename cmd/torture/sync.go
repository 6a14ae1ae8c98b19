//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// syncTrial traces the server's system calls. Nothing may go to a client or an
// agent until the WAL that holds it has been synced.
func syncTrial(r *rig) {
	// Without -b the agent's own writes would be in the trace.
	strace := []string{"strace", "-f", "-b", "execve", "-y", "-s", "1000000", "-e", "trace=pwrite64,write,writev,fsync,fdatasync", "-o", r.path("trace")}
	if output, err := exec.Command(strace[0], append(strace[1:], "true")...).CombinedOutput(); err != nil {
		r.failf("%w: strace does not run here (%v) %s", errSkipped, err, output)
	}
	// A killed server may have written a commit and not synced it, so the next one must.
	s := r.startNew()
	c := s.connect(client.Handlers{})
	id := c.create(polite)
	c.turn(id, fixture.Step{Text: inheritedMark})
	s.kill()
	c.Close()

	s = r.start(strace...)
	c = s.connect(client.Handlers{Question: func(q *client.Question) { q.Decide(domain.Selected(q.Permission.Options[0].OptionID)) }})
	defer c.Close()
	c.stored(id)
	turns := r.size(3, 100)
	for turn := range turns {
		// The prompt holds only templates of the marks that the agent makes.
		options := []fixture.Object{{"optionId": fmt.Sprint("option", turn), "name": "Allow", "kind": domain.AllowOnce}}
		c.turn(id, fixture.Step{Stderr: fmt.Sprintf("mark-prompt-%d;", turn)}, fixture.Step{Permission: "call", Params: fixture.Object{"options": options}},
			fixture.Step{Repeat: 10, Rate: 1000, Steps: []fixture.Step{{Text: fmt.Sprintf("mark-chunk-%d-{{n}};", turn)}}})
	}
	c.must("ui/server.stop", params{}, nil)
	receive(r, "the server stops", s.exited)
	trace, err := os.ReadFile(r.path("trace"))
	r.check(err)
	order, err := readTrace(string(trace))
	r.check(err)
	if len(order.toClient) != 1+12*turns || len(order.toAgent) != 2*turns {
		r.failf("the trace shows %d marks going to the client and %d to the agent, for %d turns", len(order.toClient), len(order.toAgent), turns)
	}
	r.notef("%d events reached the client and %d prompts and answers the agent, each after its sync; %d syncs", len(order.toClient), len(order.toAgent), order.syncs)
}

// inheritedMark was stored before the trace began.
const inheritedMark = "mark-inherited-0;"

var (
	// A mark is a prompt, a chunk or an answer, as strace quotes it.
	marks = regexp.MustCompile(`mark-[a-z]+-[\d-]+;|selected\\",\\"optionId\\":\\"option\d+\\`)
	// A call that another thread interrupts takes two lines, and only the first names its file.
	tracedCall = regexp.MustCompile(`^(\d+) +(?:(\w+)\(\d+<([^>]*)>|<\.\.\. (\w+) resumed>)`)
)

// syncOrder is what a trace shows.
type syncOrder struct {
	toClient, toAgent map[string]bool
	syncs             int
}

// readTrace fails at the first mark that leaves the server ahead of its sync.
func readTrace(trace string) (syncOrder, error) {
	order := syncOrder{toClient: map[string]bool{}, toAgent: map[string]bool{}}
	written, synced := []string{inheritedMark}, map[string]bool{}
	// syncing holds, by thread, what was written before its sync began.
	syncing := map[string][]string{}
	for line := range strings.Lines(trace) {
		parts := tracedCall.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		thread, call, file := parts[1], parts[2]+parts[4], parts[3]
		isSync, isWAL := strings.HasSuffix(call, "sync"), strings.HasSuffix(file, "/log.db-wal")
		if isSync && isWAL {
			syncing[thread], written = append(written, ""), nil
		}
		switch {
		case isSync && syncing[thread] != nil && !strings.Contains(line, "<unfinished"):
			for _, mark := range syncing[thread] {
				synced[mark] = synced[mark] || strings.HasSuffix(line, "= 0\n")
			}
			delete(syncing, thread)
			order.syncs++
		case isWAL:
			written = append(written, marks.FindAllString(line, -1)...)
		case strings.HasPrefix(file, "socket:"), strings.HasPrefix(file, "pipe:"):
			for _, mark := range marks.FindAllString(line, -1) {
				if !synced[mark] {
					return order, fmt.Errorf("%s went out before it was synced: %.200s", mark, line)
				}
				if strings.HasPrefix(file, "pipe:") {
					order.toAgent[mark] = true
				} else {
					order.toClient[mark] = true
				}
			}
		}
	}
	return order, nil
}
