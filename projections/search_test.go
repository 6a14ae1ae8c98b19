package projections

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"turnlog/domain"
)

func TestWhatAQueryMatches(t *testing.T) {
	texts := []struct {
		text         string
		finds, fails []string
	}{
		{"Call parse_config_file first", []string{"parse_config_file", "config", "CONFIG_FILE", "first call"}, []string{"parse_file", "conf", "call absent"}},
		{"See getUserName and HTTPServer", []string{"getUserName", "getusername", "user", "userName", "user_name", "http", "server"}, []string{"getName", "ser"}},
		{"Edit /srv/app/cart.go now", []string{"/srv/app/cart.go", "cart.go", `app\cart.go`, "app"}, []string{"srv/cart.go"}},
		{"Crème brûlée, Straße, Łódź and cafe\u0301", []string{"creme brulee", "CRÈME", "strasse", "lodz", "café", "cafe"}, nil},
		{"Привет, ΟΔΟΣ, ｗｉｄｅ", []string{"привет", "οδός", "wide"}, nil},
		{"请检查数据库连接是否正常", []string{"数据库", "连接", "库", "数据库 正常"}, []string{"数据连接", "库数"}},
		{"今日はデータベースをredisに移行しました", []string{"データベース", "移行", "redis", "redisに移行"}, []string{"移動"}},
		{"데이터베이스를 확인하세요 🚀", []string{"데이터베이스", "🚀"}, nil},
		{`alpha NEAR "beta" AND title:gamma*`, []string{`"alpha`, "NEAR(beta) alpha", "title:gamma", "alpha AND", "-alpha ^beta*", "alpha\x00"}, []string{"alpha OR absent", "alpha NOT beta", "alp*", "*", `""`, " "}},
	}
	w := newWorld(t)
	// Each text streams in a character at a time, and is searched first while its turn is open.
	for i, c := range texts {
		commands := []domain.Command{prompt("?")}
		for _, r := range c.text {
			commands = append(commands, say(string(r)))
		}
		w.do(fmt.Sprint(i), commands...)
	}
	for _, when := range []string{"open", "indexed"} {
		for i, c := range texts {
			for _, query := range c.finds {
				same(t, when+": "+query, w.found(domain.SearchQuery{Query: query}), []string{fmt.Sprint(i, ":4")})
			}
			for _, query := range c.fails {
				same(t, when+": "+query, w.found(domain.SearchQuery{Query: query}), []string{})
			}
			w.do(fmt.Sprint(i), domain.Recover())
		}
	}
}

func TestSearchReadsEveryPartOfACall(t *testing.T) {
	w := newWorld(t)
	c := call("c", domain.ToolFields{
		Title: "intitle", Locations: []byte(`[{"path":"/in/location"}]`),
		Raw: domain.RawIO{Input: []byte(`{"argumentname":["first\nininput"]}`), Output: []byte(`{"nested":{"text":"inoutput"}}`)},
		Content: append(output("incontent"), domain.ToolContent{Type: "diff", Rest: []byte(`{"path":"inpath","newText":"indiff"}`)},
			domain.ToolContent{Type: "content", Content: domain.Block{Type: "image", Rest: []byte(`{"data":"` + strings.Repeat("inimage/", 20) + `"}`)}}),
	})
	c.Terminal = &domain.Terminal{TerminalID: "t", Command: "incommand", Output: domain.TerminalOutput{Data: "\x1b[31minterminal\x1b[0m", Mode: domain.Append}}
	w.do("s", prompt("Go"), c, domain.EndTurn{})
	for word := range strings.FieldsSeq("intitle in/location ininput inoutput incontent inpath indiff incommand interminal") {
		same(t, word, w.found(domain.SearchQuery{Query: word}), []string{"s:4"})
	}
	for _, word := range []string{"argumentname", "inimage"} {
		same(t, word, w.found(domain.SearchQuery{Query: word}), []string{})
	}
}

func TestSearchFindsASessionByItsName(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Budget question")
	w.do("s", domain.Report{Event: domain.SessionInfo{Title: new("Quarterly figures")}})
	same(t, "the agent's title", w.found(domain.SearchQuery{Query: "quarterly"}), []string{"s:1"})
	w.do("s", domain.Rename{Name: "Taxes"})
	same(t, "the user's name", w.found(domain.SearchQuery{Query: "taxes"}), []string{"s:1"})
	w.do("s", domain.Rename{Name: "Budget"})
	same(t, "an old name", w.found(domain.SearchQuery{Query: "taxes"}), []string{})
	same(t, "a name and a message", w.found(domain.SearchQuery{Query: "budget"}), []string{"s:2"})
}

func TestAHitNamesItsPlace(t *testing.T) {
	w := newWorld(t)
	w.create("s", domain.SessionCreated{Cwd: "/work", AgentID: "alpha"})
	w.do("s", prompt("Find it"), call("c", domain.ToolFields{Title: "grep", Content: output(strings.Repeat("before ", 50) + "the\n\tneedle\a" + strings.Repeat(" é", 100))}), say("A needle."), domain.EndTurn{})
	hits, err := w.views.Search(w.ctx, domain.SearchQuery{Query: "NEEDLE"})
	w.must(err)
	same(t, "hits", hits, []domain.Hit{
		{SessionID: "s", Seq: 5, At: w.now, MessageID: "msg@5", Snippet: "A needle.", SessionName: "Find it", AgentID: "alpha", Cwd: "/work"},
		{SessionID: "s", Seq: 4, At: w.now, ToolCallID: "c", Snippet: "…" + strings.Repeat("before ", 7) + "the needle" + strings.Repeat(" é", 39) + "…", SessionName: "Find it", AgentID: "alpha", Cwd: "/work"},
	})
}

func TestSearchFilters(t *testing.T) {
	w := newWorld(t)
	var times []domain.Time
	for _, c := range []struct {
		id      string
		created domain.SessionCreated
	}{
		{"a", domain.SessionCreated{Cwd: "/work/app", AgentID: "alpha", ProfileID: "p"}},
		{"b", domain.SessionCreated{Cwd: "/work/app/sub", ImportedFrom: "codex"}},
		{"c", domain.SessionCreated{Cwd: "/work/apple", AgentID: "alpha"}},
	} {
		c.created.Cwd = filepath.FromSlash(c.created.Cwd)
		w.create(c.id, c.created)
		w.do(c.id, prompt("needle"))
		times = append(times, w.now)
	}
	for _, when := range []string{"open", "indexed"} {
		for query, want := range map[domain.SearchQuery]string{
			{}:                                      "c:2 b:2 a:2",
			{Limit: 2}:                              "c:2 b:2",
			{Agent: "alpha"}:                        "c:2 a:2",
			{Agent: "p"}:                            "a:2",
			{Agent: "codex"}:                        "b:2",
			{Cwd: filepath.FromSlash("/work/app/")}: "b:2 a:2",
			{Cwd: filepath.FromSlash("/")}:          "c:2 b:2 a:2",
			{SessionID: "b"}:                        "b:2",
			{Since: times[1]}:                       "c:2 b:2",
			{Until: times[1], Limit: 1}:             "b:2",
		} {
			query.Query = "needle"
			same(t, when+indented(t, query), strings.Join(w.found(query), " "), want)
		}
		for id := range w.sessions {
			w.do(id, domain.EndTurn{})
		}
	}
	_, err := w.views.Search(w.ctx, domain.SearchQuery{Query: strings.Repeat("x ", longestQuery)})
	same(t, "a long query", domain.CodeOf(err), domain.LimitExceeded)
}

func TestAnItemThatChangesIsFoundByItsNewTextOnly(t *testing.T) {
	w := newWorld(t)
	w.do("s", prompt("Go"), call("c", domain.ToolFields{Status: domain.Completed, Content: output("stale")}), say("Meanwhile"))
	same(t, "at first", w.found(domain.SearchQuery{Query: "stale"}), []string{"s:4"})
	for _, command := range []domain.Command{call("c", domain.ToolFields{Content: output("fresh")}), domain.EndTurn{}} {
		w.do("s", command)
		same(t, "the old text", w.found(domain.SearchQuery{Query: "stale"}), []string{})
		same(t, "the new text", w.found(domain.SearchQuery{Query: "fresh"}), []string{"s:4"})
	}
}

func TestARunningCallIsFoundButIndexedOnlyOnceItEnds(t *testing.T) {
	w := newWorld(t)
	indexed := func() (items []int64) {
		same(t, "hits", w.found(domain.SearchQuery{Query: "compile"}), []string{"s:4"})
		w.must(w.file().read(w.ctx, func(c *conn) (err error) {
			items, err = column[int64](c, `SELECT item FROM passages ORDER BY item`)
			return err
		}))
		return items
	}
	w.do("s", prompt("Go"), call("c", domain.ToolFields{Title: "compile", Status: domain.InProgress}), say("Meanwhile"))
	same(t, "while it runs", indexed(), []int64{2})
	w.do("s", call("c", domain.ToolFields{Status: domain.Completed}), call("next", domain.ToolFields{Title: "link"}))
	same(t, "once it has ended", indexed(), []int64{2, 4, 5})
}

func TestALongTextIsSearchedToItsEnd(t *testing.T) {
	w := newWorld(t)
	text := strings.Repeat("hay ", passageBytes/4-2) + "on/the/seam " + strings.Repeat("字", passageBytes/3-700) + "接缝之处" + strings.Repeat("字", passageBytes) + " last"
	replace := domain.Report{Event: domain.Message{Role: domain.Assistant, MessageID: "msg@4", Mode: domain.Replace}}
	w.do("s", prompt("Go"), say("draft "), replace, say(text[:len(text)-2]), say("st"))
	for range 2 {
		for _, query := range []string{"hay", "on/the/seam", "接缝之处", "last"} {
			same(t, query, w.found(domain.SearchQuery{Query: query}), []string{"s:4"})
		}
		same(t, "replaced text", w.found(domain.SearchQuery{Query: "draft"}), []string{})
		w.do("s", domain.EndTurn{})
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(`"a OR b*`, "x")
	f.Add("aB\u0301c 数据\xff", " getUserName")
	w := newWorld(f)
	w.turn("s", "Hello")
	f.Fuzz(func(t *testing.T, text, more string) {
		if _, err := w.views.Search(t.Context(), domain.SearchQuery{Query: domain.Clip(text, longestQuery)}); err != nil {
			t.Fatal(err)
		}
		text = strings.ToValidUTF8(text, "?")
		within := strings.ToValidUTF8(more, "?") + " " + text
		if snippet, found := parseQuery(text).find(within); !found || !utf8.ValidString(snippet) {
			t.Fatalf("%q in %q: found %v, snippet %q", text, within, found, snippet)
		}
	})
}

func TestHitsComeNewestFirstWhereverTheRecentOnesEnd(t *testing.T) {
	w := newWorld(t)
	// As after an import, the order of indexing is not that of time, and a turn's items share a time.
	for i, hour := range []domain.Time{3, 1, 4, 2} {
		w.now = hour * 3_600_000
		w.turn(fmt.Sprint("s", i), "needle", "needle")
		w.settle()
	}
	want := strings.Fields("s2:4 s2:2 s0:4 s0:2 s3:4 s3:2 s1:4 s1:2")
	defer func(usual int) { recentPassages = usual }(recentPassages)
	for recentPassages = 1; recentPassages <= len(want)+1; recentPassages++ {
		for limit := 1; limit <= len(want); limit++ {
			same(t, fmt.Sprint(limit, " hits, ", recentPassages, " recent"), w.found(domain.SearchQuery{Query: "needle", Limit: limit}), want[:limit])
		}
	}
}
