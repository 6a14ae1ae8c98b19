package copilot

import (
	"cmp"
	"regexp"
	"strings"

	"turnlog/eventstore/importer/source"
)

// Copilot keeps its plan in a table, which the model changes with SQL. SQL from
// a file is never run, so the two usual statements are read by their shape.
const literal = `'(?:[^']|'')*'`

var (
	statement = regexp.MustCompile(`(?:` + literal + `|[^;'])+`)
	insert    = regexp.MustCompile(`(?is)^\s*INSERT\s+(?:OR\s+\w+\s+)?INTO\s+todos\s*\(([^)]*)\)\s*VALUES(.*)`)
	update    = regexp.MustCompile(`(?is)^\s*UPDATE\s+todos\s+SET\s+status\s*=\s*'(\w+)'.*?\sWHERE\s+id\s*(?:=|IN)(.*)`)
	row       = regexp.MustCompile(`\((?:` + literal + `|[^)'])*\)`)
	value     = regexp.MustCompile(literal + `|[\w.-]+`)
)

// changeTodos applies a query to the plan, and reports whether it was about that.
func changeTodos(tasks *source.Tasks, query string) (changed bool) {
	for _, text := range statement.FindAllString(query, -1) {
		if match := insert.FindStringSubmatch(text); match != nil {
			columns := valuesOf(strings.ToLower(match[1]))
			for _, tuple := range row.FindAllString(match[2], -1) {
				if values := valuesOf(tuple); len(values) == len(columns) {
					todo := map[string]string{}
					for i, column := range columns {
						todo[column] = values[i]
					}
					tasks.Set(cmp.Or(todo["id"], todo["title"]), todo["title"], statusOf(todo["status"]))
					changed = true
				}
			}
		} else if match := update.FindStringSubmatch(text); match != nil {
			for _, id := range valuesOf(match[2]) {
				tasks.Set(id, "", statusOf(match[1]))
			}
			changed = true
		}
	}
	return changed
}

func valuesOf(list string) []string {
	values := value.FindAllString(list, -1)
	for i, v := range values {
		if v[0] == '\'' {
			values[i] = strings.ReplaceAll(v[1:len(v)-1], "''", "'")
		}
	}
	return values
}

func statusOf(status string) string {
	return cmp.Or(map[string]string{"done": "completed", "blocked": "pending"}[status], status)
}
