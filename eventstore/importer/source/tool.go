package source

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"turnlog/domain"
)

// toolKinds gives ACP's kind for the agents' tools, by their names in lower case.
var toolKinds = func() map[string]string {
	kinds := map[string]string{}
	for kind, names := range map[string]string{
		"execute": "bash powershell shell shell_command exec_command local_shell write_stdin run_shell_command",
		"read":    "read view read_file read_many_files view_image notebookread",
		"edit":    "edit multiedit write create replace write_file apply_patch patch notebookedit",
		"search":  "grep rg glob ls list list_dir list_directory grep_search grep_files search_file_content codesearch",
		"fetch":   "webfetch web_fetch fetch_url websearch web_search google_web_search",
		"think":   "task agent todowrite write_todos update_todo update_plan taskcreate taskupdate",
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

// tool is what a call's result needs to know of its start.
type tool struct {
	diffs []domain.ToolContent
	plan  *domain.Plan
}

// input holds the arguments that describe a call, under each agent's names for them.
type input struct {
	Command TextOr[String] `json:"command"`
	Cmd     String         `json:"cmd"`
	// These names match in both snake_case and camelCase.
	FilePath     String `json:"filePath,case:ignore"`
	AbsolutePath String `json:"absolutePath,case:ignore"`
	NotebookPath String `json:"notebookPath,case:ignore"`
	Path         String `json:"path"`
	Pattern      String `json:"pattern"`
	Query        String `json:"query"`
	URL          String `json:"url"`
	Description  String `json:"description"`
	edit
	Edits []edit        `json:"edits"`
	Patch String        `json:"patchText"`
	Input String        `json:"input"`
	Todos TextOr[entry] `json:"todos"`
	Plan  TextOr[entry] `json:"plan"`
}

type edit struct {
	OldString String `json:"oldString,case:ignore"`
	NewString String `json:"newString,case:ignore"`
	OldStr    String `json:"old_str"`
	NewStr    String `json:"new_str"`
	Content   String `json:"content"`
	FileText  String `json:"file_text"`
}

// Call announces a tool call, unless this turn has done so already. It works
// out the title, kind, locations and diffs from the tool's name and arguments.
func (b *Builder) Call(id, name string, arguments jsontext.Value) {
	if b.Called(id) {
		return
	}
	var in input
	if arguments.Kind() == '"' {
		_ = Decode(arguments, &in.Input)
	} else if Decode(arguments, &in) != nil {
		DecodeFitting(arguments, &in)
	}
	fields := domain.ToolFields{Name: name, Kind: cmp.Or(toolKinds[strings.ToLower(name)], "other"), Status: domain.Pending}
	if len(arguments) > 0 {
		fields.Raw.Input = arguments
	}
	paths := []string{string(cmp.Or(in.FilePath, in.AbsolutePath, in.NotebookPath, in.Path))}
	started := &tool{}
	switch fields.Kind {
	case "edit":
		diffs := in.diffs(paths[0])
		for _, diff := range diffs {
			paths = append(paths, diff.Path)
			started.diffs = append(started.diffs, domain.ToolContent{Type: "diff", Rest: Encode(diff)})
		}
	case "think":
		started.plan = planOf(in.Todos, in.Plan)
	}
	paths = slices.Compact(slices.DeleteFunc(paths, func(path string) bool { return path == "" }))
	var locations []map[string]string
	for _, path := range paths {
		locations = append(locations, map[string]string{"path": path})
	}
	if locations != nil {
		fields.Locations = Encode(locations)
	}
	subject := cmp.Or(string(cmp.Or(in.Pattern, in.URL)), strings.Join(paths, ", "), string(cmp.Or(in.Description, in.Query)))
	fields.Title, fields.Content = strings.TrimSpace(name+" "+subject), started.diffs
	if fields.Kind == "execute" {
		fields.Title = cmp.Or(in.command(), fields.Title)
	}
	b.calls[id] = started
	b.goOn(false)
	b.Report(domain.ToolCall{ID: id, ToolFields: fields})
}

// Called reports whether this turn has announced a call that has no result yet.
func (b *Builder) Called(id string) bool { return b.calls[id] != nil }

// Result finishes a call. A call that set a plan and completed also logs the plan.
func (b *Builder) Result(id string, status domain.Status, output ...domain.Block) {
	started := cmp.Or(b.calls[id], &tool{})
	delete(b.calls, id)
	content := slices.Clip(started.diffs)
	for _, block := range output {
		if !block.IsText() || block.Text != "" {
			content = append(content, domain.ToolContent{Type: "content", Content: block})
		}
	}
	b.Report(domain.ToolCall{ID: id, Status: status, Content: content})
	if started.plan != nil && status == domain.Completed {
		b.Report(*started.plan)
	}
}

// StatusOf is the status of a call that has finished.
func StatusOf(succeeded bool) domain.Status {
	if succeeded {
		return domain.Completed
	}
	return domain.Failed
}

// command returns the command line, without the shell that wraps it.
func (in input) command() string {
	argv := in.Command.List
	if len(argv) == 3 && (argv[1] == "-lc" || argv[1] == "-c") {
		argv = argv[2:]
	}
	var words []string
	for _, word := range argv {
		words = append(words, string(word))
	}
	return cmp.Or(in.Command.Text, string(in.Cmd), strings.Join(words, " "))
}

func (in input) diffs(path string) (diffs []domain.Diff) {
	if patch := cmp.Or(in.Patch, in.Input); patch != "" {
		return patchDiffs(string(patch))
	}
	for _, e := range append(in.Edits, in.edit) {
		if e != (edit{}) && path != "" {
			diffs = append(diffs, domain.Diff{
				Path: path, OldText: string(cmp.Or(e.OldString, e.OldStr)), NewText: string(cmp.Or(e.NewString, e.NewStr, e.Content, e.FileText)),
			})
		}
	}
	return diffs
}

// patchDiffs reads the apply_patch language, giving one diff for each file.
func patchDiffs(patch string) (diffs []domain.Diff) {
	var path string
	var before, after strings.Builder
	endFile := func() {
		if path != "" {
			diffs = append(diffs, domain.Diff{Path: path, OldText: before.String(), NewText: after.String()})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(patch) {
		if _, name, found := strings.Cut(line, " File: "); found && strings.HasPrefix(line, "*** ") {
			endFile()
			path = strings.TrimSpace(name)
		}
		if line[0] == ' ' || line[0] == '-' {
			before.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			after.WriteString(line[1:])
		}
	}
	endFile()
	return diffs
}
