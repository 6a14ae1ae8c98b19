package gateway

import (
	"turnlog/domain"
)

var viewMethods = map[string]method{
	"ui/session.list":     call(func(c *client, q domain.ListQuery) (any, error) { return c.Views.List(c.ctx, q) }),
	"ui/session.forks":    call(func(c *client, p ofSession) (any, error) { return c.Views.Forks(c.ctx, p.SessionID) }),
	"ui/session.snapshot": call(func(c *client, q domain.SnapshotQuery) (any, error) { return c.Views.Snapshot(c.ctx, q) }),
	"ui/session.item":     call(func(c *client, q domain.ItemQuery) (any, error) { return c.Views.Item(c.ctx, q) }),
	"ui/session.inspect":  call(func(c *client, q domain.ItemQuery) (any, error) { return c.Views.Inspect(c.ctx, q) }),
	"ui/history.search": call(func(c *client, q domain.SearchQuery) (any, error) {
		hits, err := c.Views.Search(c.ctx, q)
		return map[string][]domain.Hit{"hits": hits}, err
	}),
	"ui/session.watch": call(func(c *client, _ none) (any, error) {
		c.watch.Do(func() {
			changes := c.Views.Watch(c.ctx)
			c.tasks.Go(func() {
				for change, err := range changes {
					if err != nil {
						return
					}
					c.notify("ui/session.changed", change)
				}
			})
		})
		return none{}, nil
	}),
}
