package gateway

import (
	"context"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

type queueParams struct {
	ofSession
	QueueID string `json:"queueId"`
}

var sessionMethods = map[string]method{
	"ui/session.create": opening(func(c *client, p domain.CreateRequest) (domain.Created, error) { return c.Sessions.Create(c.ctx, p) }),
	"ui/session.fork":   opening(func(c *client, p domain.ForkRequest) (domain.Created, error) { return c.Sessions.Fork(c.ctx, p) }),
	"ui/session.prompt": prompt,
	"ui/session.replay": replay,
	"ui/session.unfollow": func(c *client, request *jsonrpc.Request) (func() (any, error), error) {
		p, err := decode[ofSession](request)
		c.moving.Lock()
		defer c.moving.Unlock()
		c.unfollow(p.SessionID)
		return func() (any, error) { return none{}, nil }, err
	},
	"ui/session.cancel": command(flag("cancelled", true), func(c *client, p ofSession) (domain.Commit, error) {
		return c.Sessions.Cancel(c.ctx, p.SessionID)
	}),
	"ui/session.queue.send": command(none{}, func(c *client, p queueParams) (domain.Commit, error) {
		return c.Sessions.MoveQueued(c.ctx, p.SessionID, p.QueueID, domain.Waiting)
	}),
	"ui/session.queue.withdraw": command(none{}, func(c *client, p queueParams) (domain.Commit, error) {
		return c.Sessions.MoveQueued(c.ctx, p.SessionID, p.QueueID, domain.Withdrawn)
	}),
	"ui/session.rename": command(flag("renamed", true), func(c *client, p struct {
		ofSession
		Name string `json:"name"`
	}) (domain.Commit, error) {
		return c.Sessions.Rename(c.ctx, p.SessionID, p.Name)
	}),
	"ui/session.close": call(func(c *client, p ofSession) (any, error) {
		return flag("closed", true), c.Sessions.CloseSession(context.WithoutCancel(c.ctx), p.SessionID)
	}),
	"ui/session.load": call(func(c *client, p domain.LoadRequest) (any, error) {
		supported, err := c.Sessions.Load(c.ctx, p)
		return flag("supported", supported), err
	}),
	"ui/session.set_config_option": call(func(c *client, p struct {
		ofSession
		ConfigID string `json:"configId"`
		Value    any    `json:"value"`
	}) (any, error) {
		return c.Sessions.SetOption(c.ctx, p.SessionID, p.ConfigID, p.Value)
	}),

	"ui/permission.respond":  respond,
	"ui/elicitation.respond": respond,
	"ui/permissions.list":    call(func(c *client, p ofSession) (any, error) { return c.Sessions.Rules(c.ctx, p.SessionID) }),
	"ui/permissions.revoke": call(func(c *client, p struct {
		ofSession
		Tool string `json:"tool"`
	}) (any, error) {
		remembered, err := c.Sessions.Revoke(c.ctx, p.SessionID, p.Tool)
		return map[string]bool{"revoked": true, "rememberedByAgent": remembered}, err
	}),
}

// opening makes a method that opens a session. The caller follows that from
// seq 1, and gets the id before any event that bears it.
func opening[P any](open func(*client, P) (domain.Created, error)) method {
	return func(c *client, request *jsonrpc.Request) (func() (any, error), error) {
		params, err := decode[P](request)
		return func() (any, error) {
			created, err := open(c, params)
			if err != nil {
				return nil, err
			}
			c.moving.Lock()
			defer c.moving.Unlock()
			request.Reply(created)
			c.halt(created.ID)
			c.follow(created.ID, 0)
			return replied{}, nil
		}, err
	}
}

func prompt(c *client, request *jsonrpc.Request) (func() (any, error), error) {
	params, err := decode[domain.PromptRequest](request)
	if err != nil {
		return nil, err
	}
	submitted, err := c.Sessions.Submit(c.ctx, params)
	if err != nil {
		return nil, err
	}
	sessionID := params.SessionID
	c.followFrom(sessionID, submitted.After)
	return func() (any, error) {
		result, seq := submitted.Wait(c.ctx)
		c.awaitDelivery(sessionID, seq)
		timedOut := result.StopReason == domain.StopTimeout
		if result.Error != nil && !timedOut {
			return nil, result.Error
		}
		return domain.PromptResult{Accepted: !timedOut, StopReason: result.StopReason}, nil
	}, nil
}
