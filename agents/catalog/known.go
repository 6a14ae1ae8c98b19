package catalog

const demoID = "demo"

var demoAgent = agent{
	ID: demoID, Name: "Demo (scripted, no AI)", builtin: true,
	Description: "A scripted demo that needs no account. It calls no model and changes no files.",
}

// knownAgents are recognised on PATH. The built-in ones can also be installed
// without the registry, at the versions that turnlog is tested with.
var knownAgents = []agent{
	builtin(agent{
		ID: "claude", Name: "Claude Code", Version: "0.117.1",
		Description: "Anthropic's coding agent, through its ACP adapter.",
		programs:    []string{"claude-agent-acp", "claude-code-acp"},
		aliases:     []string{"claude-acp", "claude-code-acp"},
	}, "@agentclientprotocol/claude-agent-acp"),
	builtin(agent{
		ID: "codex", Name: "Codex", Version: "2.14.1",
		Description: "OpenAI's coding agent, through its ACP adapter.",
		programs:    []string{"codex-acp"},
		aliases:     []string{"codex-acp"},
	}, "@agentclientprotocol/codex-acp"),
	builtin(agent{
		ID: "gemini", Name: "Gemini CLI", Version: "0.72.0",
		Description: "Google's coding agent.",
		programs:    []string{"gemini"}, args: []string{"--acp"},
	}, "@google/gemini-cli"),
	builtin(agent{
		ID: "copilot", Name: "GitHub Copilot", Version: "1.0.102",
		Description: "GitHub's coding agent.",
		programs:    []string{"copilot"}, args: []string{"--acp"},
		aliases: []string{"github-copilot-cli", "github-copilot"},
	}, "@github/copilot"),
	builtin(agent{
		ID: "opencode", Name: "OpenCode", Version: "1.19.5",
		Description: "An open-source coding agent for many model providers.",
		programs:    []string{"opencode"}, args: []string{"acp"},
	}, "opencode-ai"),
	{ID: "auggie", Name: "Auggie CLI", programs: []string{"auggie"}, args: []string{"--acp"}},
	{ID: "kimi", Name: "Kimi CLI", programs: []string{"kimi"}, args: []string{"acp"}},
	{ID: "mistral-vibe", Name: "Mistral Vibe", programs: []string{"vibe-acp"}},
	{ID: "qwen-code", Name: "Qwen Code", programs: []string{"qwen"}, args: []string{"--acp"}},
}

func builtin(a agent, npmPackage string) agent {
	a.builtin = true
	a.Distribution.Npx = &distribution{Package: npmPackage + "@" + a.Version, Args: a.args}
	return a
}
