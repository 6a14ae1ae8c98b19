package domain

import (
	"fmt"
	"maps"
	"slices"
)

// Checker tests one session's events against the turn rules. It keeps its own
// small state and shares none of Session's logic, so that it can catch a fault
// there. The zero value is ready for seq 1.
type Checker struct {
	seq       int64
	previous  Event
	state     TurnState
	turn      int
	failed    bool
	messages  map[string]checkedMessage
	calls     map[string]int // the turn that each began in, or 0
	active    map[string]bool
	questions map[string]bool // true for those asked in a turn
	asked     map[string]bool
}

type checkedMessage struct {
	role Role
	turn int
}

// CheckLog checks a whole session, whose last turn must have ended.
func CheckLog(records []Record) error {
	var checker Checker
	for _, record := range records {
		event, err := record.Decode()
		if err != nil {
			return err
		}
		if err := checker.Next(record.Seq, event); err != nil {
			return err
		}
	}
	if checker.InTurn() {
		return fmt.Errorf("the last turn has not ended at seq %d", checker.seq)
	}
	return nil
}

// InTurn reports whether a turn is open after the events so far.
func (c *Checker) InTurn() bool { return c.state == Running || c.state == RequiresAction }

// Next checks the next event, and names the rule that it breaks.
func (c *Checker) Next(seq int64, event Event) error {
	if c.messages == nil {
		c.messages, c.calls = map[string]checkedMessage{}, map[string]int{}
		c.active, c.questions, c.asked = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	_, created := event.(SessionCreated)
	var fault string
	switch {
	case seq != c.seq+1:
		fault = fmt.Sprintf("it follows seq %d", c.seq)
	case created != (seq == 1):
		fault = "session_created must be the first event, and only that"
	default:
		fault = c.check(event)
	}
	c.seq, c.previous = seq, event
	if fault != "" {
		return fmt.Errorf("seq %d (%s): %s", seq, event.EventType(), fault)
	}
	return nil
}

func (c *Checker) check(event Event) string {
	switch e := event.(type) {
	case Message:
		return c.checkMessage(e)
	case ToolCall:
		return c.checkCall(e)
	case Terminal:
		return c.needCall(e.ToolCallID)
	case State:
		return c.checkState(e)
	case Failure:
		c.failed = c.InTurn()
	case CancelRequested:
		if !c.InTurn() {
			return "no turn is open"
		}
	case PermissionRequest:
		if fault := c.ask(e.RequestID); fault != "" {
			return fault
		}
		return c.needCall(e.ToolCall.ToolCallID)
	case ElicitationRequest:
		return c.ask(e.RequestID)
	case PermissionOutcome:
		return c.answer(e.RequestID, e.By)
	case ElicitationOutcome:
		return c.answer(e.RequestID, e.By)
	}
	return ""
}

func (c *Checker) checkMessage(e Message) string {
	first, seen := c.messages[e.MessageID]
	switch {
	case e.MessageID == "":
		return "it has no messageId"
	case !seen:
		c.messages[e.MessageID] = checkedMessage{e.Role, c.turn}
	case first.role != e.Role:
		return fmt.Sprintf("message %q began with the role %s", e.MessageID, first.role)
	case first.turn != c.turn:
		return fmt.Sprintf("message %q began in an earlier turn", e.MessageID)
	}
	return ""
}

func (c *Checker) checkCall(e ToolCall) string {
	began, seen := c.calls[e.ID]
	if !seen {
		if c.InTurn() {
			began = c.turn
		}
		c.calls[e.ID] = began
	}
	if e.Status.Finished() {
		delete(c.active, e.ID)
	} else if c.InTurn() && began == c.turn && (!seen || e.Status != "") {
		c.active[e.ID] = true
	}
	if e.ID == "" {
		return "it has no toolCallId"
	}
	return ""
}

func (c *Checker) needCall(id string) string {
	if _, seen := c.calls[id]; !seen {
		return fmt.Sprintf("call %q has no tool_call before it", id)
	}
	return ""
}

func (c *Checker) ask(id string) string {
	if c.asked[id] {
		return fmt.Sprintf("the requestId %q is used again", id)
	}
	c.asked[id], c.questions[id] = true, c.InTurn()
	return ""
}

func (c *Checker) answer(id string, by Decider) string {
	if _, open := c.questions[id]; !open {
		return fmt.Sprintf("question %q is not open", id)
	}
	delete(c.questions, id)
	if by == "" {
		return "it does not say who decided"
	}
	return ""
}

func (c *Checker) checkState(e State) string {
	before, failed, wasInTurn := c.state, c.failed, c.InTurn()
	c.state = e.State
	asking := slices.Contains(slices.Collect(maps.Values(c.questions)), true)
	prompt, _ := c.previous.(Message)
	switch {
	case !wasInTurn && e.State == Running:
		c.turn, c.failed = c.turn+1, false
		if prompt.Role != User {
			return "a turn must begin with the user's message"
		}
	case !wasInTurn:
		return "no turn is open"
	case e.State == before:
		return "the turn is " + string(before) + " already"
	case asking != (e.State == RequiresAction):
		return "the state " + string(e.State) + " does not fit the open questions"
	case e.State != Idle:
	case len(c.active) > 0:
		open := slices.Sorted(maps.Keys(c.active))
		clear(c.active)
		return fmt.Sprintf("the calls %q are still open", open)
	case e.StopReason == "":
		return "it has no stopReason"
	case !failed && (e.StopReason == StopError || e.StopReason == StopTimeout):
		return "a failed turn must log its error"
	}
	return ""
}
