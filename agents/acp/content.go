package acp

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"

	"turnlog/domain"
)

// CheckPrompt refuses a prompt that is not valid ACP, or that holds content
// which an agent with these capabilities did not advertise.
func CheckPrompt(capabilities domain.Capabilities, prompt []domain.Block) error {
	for i, block := range prompt {
		if block.IsText() {
			continue
		}
		var fields map[string]any
		_ = json.Unmarshal(block.Rest, &fields, domain.Lenient)
		needs, capability := []string{"data", "mimeType"}, block.Type
		switch block.Type {
		case "image", "audio":
		case "resource_link":
			needs, capability = []string{"uri", "name"}, ""
		case "resource":
			fields, _ = fields["resource"].(map[string]any)
			needs, capability = []string{"uri", "text"}, "embeddedContext"
			if fields["blob"] != nil {
				needs[1] = "blob"
			}
		case "":
			return domain.Errorf(domain.InvalidParams, "block %d of the prompt needs a `type`", i+1)
		default:
			return domain.Errorf(domain.CapabilityUnsupported, "ACP has no content of type %q; send text, image, audio, resource or resource_link", block.Type)
		}
		if capability != "" && !FeaturesOf(capabilities).Has("promptCapabilities."+capability) {
			return domain.Errorf(domain.CapabilityUnsupported, "this agent does not accept %s content; send the prompt without it, or use another agent", block.Type)
		}
		for _, name := range needs {
			if _, isText := fields[name].(string); !isText {
				return domain.Errorf(domain.InvalidParams, "block %d of the prompt (%s) needs `%s`, as a string", i+1, block.Type, name)
			}
		}
	}
	return nil
}

// MCPServer is an MCP server for the agent to use, in ACP's shape.
type MCPServer struct {
	Type    string         `json:"type,omitzero"`
	Name    string         `json:"name"`
	Command string         `json:"command,omitzero"`
	Args    []string       `json:"args,omitzero"`
	Env     []NamedValue   `json:"env,omitzero"`
	URL     string         `json:"url,omitzero"`
	Headers []NamedValue   `json:"headers,omitzero"`
	Rest    jsontext.Value `json:",embed"`
}

// NamedValue is an MCP server's variable or header.
type NamedValue struct {
	Name  string         `json:"name"`
	Value string         `json:"value"`
	Rest  jsontext.Value `json:",embed"`
}

// ParseMCPServers checks a client's list, and adds the empty lists that ACP requires.
func ParseMCPServers(list jsontext.Value) (servers []MCPServer, err error) {
	// The decoder's own message could quote a secret.
	if len(list) > 0 && json.Unmarshal(list, &servers, domain.Lenient) != nil {
		return nil, domain.Errorf(domain.InvalidParams, "mcpServers must be a list of {name, command, args, env} or {type, name, url, headers}, with env and headers as lists of {name, value}")
	}
	for i := range servers {
		server := &servers[i]
		target := server.URL
		if server.isLocal() {
			target = server.Command
			server.Args, server.Env = append([]string{}, server.Args...), append([]NamedValue{}, server.Env...)
		} else {
			server.Headers = append([]NamedValue{}, server.Headers...)
		}
		if server.Name == "" || target == "" {
			return nil, domain.Errorf(domain.InvalidParams, "MCP server %d needs a name, and a command or else a type and a url", i+1)
		}
	}
	return servers, nil
}

func (s MCPServer) isLocal() bool { return s.Type == "" || s.Type == "stdio" }

// Variables returns the server's variables and headers, any of which may be secret.
func (s MCPServer) Variables() []NamedValue { return slices.Concat(s.Env, s.Headers) }

func (c *Conn) checkMCPServers(servers []MCPServer) error {
	for _, server := range servers {
		if !server.isLocal() && !c.can.Has("mcpCapabilities."+server.Type) {
			return c.unsupported("MCP servers of type " + server.Type)
		}
	}
	return nil
}
