package source

import (
	"cmp"
	"slices"

	"turnlog/domain"
)

// entry is a step of a plan, under each agent's names for its fields.
type entry struct {
	Content     String `json:"content"`
	Description String `json:"description"`
	Step        String `json:"step"`
	Status      String `json:"status"`
	Priority    String `json:"priority"`
}

// planOf returns the plan in a tool's arguments, or nil.
func planOf(arguments ...TextOr[entry]) *domain.Plan {
	for _, plan := range arguments {
		if plan.Text != "" {
			return &domain.Plan{Markdown: plan.Text}
		}
		if plan.List != nil {
			var entries []domain.PlanEntry
			for _, e := range plan.List {
				entries = append(entries, planEntry(string(cmp.Or(e.Content, e.Description, e.Step)), string(e.Status), string(e.Priority)))
			}
			return &domain.Plan{Entries: entries}
		}
	}
	return nil
}

func planEntry(content, status, priority string) domain.PlanEntry {
	return domain.PlanEntry{Content: content, Status: cmp.Or(status, "pending"), Priority: cmp.Or(priority, "medium")}
}

// Tasks is a plan that an agent changes one entry at a time.
type Tasks struct {
	ids     []string
	entries []domain.PlanEntry
}

// Set adds or changes a task. An empty content or status stays as it was, and
// the status "deleted" removes the task.
func (t *Tasks) Set(id, content, status string) {
	switch i := slices.Index(t.ids, id); {
	case i >= 0 && status == "deleted":
		t.ids, t.entries = slices.Delete(t.ids, i, i+1), slices.Delete(t.entries, i, i+1)
	case i >= 0:
		t.entries[i] = planEntry(cmp.Or(content, t.entries[i].Content), cmp.Or(status, t.entries[i].Status), "")
	case content != "":
		t.ids, t.entries = append(t.ids, id), append(t.entries, planEntry(content, status, ""))
	}
}

// Plan returns the tasks as they stand.
func (t *Tasks) Plan() domain.Plan { return domain.Plan{Entries: slices.Clone(t.entries)} }
