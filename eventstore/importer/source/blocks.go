package source

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"turnlog/domain"
)

// Media makes the block for base64 data: an image, audio, or else a resource.
func Media(mimeType, data string) domain.Block {
	if kind, _, _ := strings.Cut(mimeType, "/"); kind == "image" || kind == "audio" {
		return domain.Block{Type: kind, Rest: Encode(map[string]string{"mimeType": mimeType, "data": data})}
	}
	return resource(map[string]string{"uri": "attachment:", "mimeType": mimeType, "blob": data})
}

// Resource makes the block for text that came with a message.
func Resource(uri, mimeType, text string) domain.Block {
	return resource(map[string]string{"uri": uri, "mimeType": mimeType, "text": text})
}

func resource(fields map[string]string) domain.Block {
	return domain.Block{Type: "resource", Rest: Encode(map[string]any{"resource": fields})}
}

// Link makes the block for a URL: the data of a base64 data URL, or else a link.
func Link(uri, name string) domain.Block {
	if rest, ok := strings.CutPrefix(uri, "data:"); ok {
		if mimeType, data, ok := strings.Cut(rest, ";base64,"); ok {
			return Media(mimeType, data)
		}
	}
	return domain.Block{Type: "resource_link", Rest: Encode(map[string]string{"uri": uri, "name": cmp.Or(name, path.Base(uri))})}
}

// FileURL names a file, which is never opened.
func FileURL(file string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}).String()
}

// attached matches what the ACP adapters of Claude Code and Codex make of a
// prompt's link, of its embedded resource, or of both.
var attached = regexp.MustCompile(`(?s)^(?:\[@([^\]\n]*)\]\(([a-z]+:[^\n]*)\))?(?:\n<context ref="([^\n]*)">\n(.*)\n</context>)?$`)

// Attached returns the link or resource that an adapter wrote as this text, if it did.
func Attached(text string) (block domain.Block, found bool) {
	if !strings.HasPrefix(text, "[@") && !strings.HasPrefix(text, "\n<context ") {
		return block, false
	}
	match := attached.FindStringSubmatch(text)
	switch {
	case match == nil:
		return block, false
	case match[3] != "":
		return Resource(match[3], "text/plain", match[4]), true
	}
	return Link(match[2], match[1]), true
}

// Words returns the user's own part of a text, as a block or none. It drops
// the transcript that turnlog sends ahead of a prompt, and the elements with
// these tags at either end. A tag in the middle is the user's.
func Words(text string, injected ...string) []domain.Block {
	if strings.HasPrefix(strings.TrimSpace(text), "<turnlog_transcript>") {
		if _, after, found := strings.CutLast(text, "</turnlog_transcript>"); found {
			text = strings.TrimSpace(after)
		}
	}
	for before := ""; text != before && strings.Contains(text, "</"); {
		before = text
		for _, tag := range injected {
			text = withoutElement(text, "<"+tag+">", "</"+tag+">")
		}
	}
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []domain.Block{domain.Text(text)}
}

func withoutElement(text, opening, closing string) string {
	trimmed := strings.TrimSpace(text)
	if _, after, found := strings.Cut(trimmed, closing); found && strings.HasPrefix(trimmed, opening) {
		return strings.TrimSpace(after)
	}
	if before, _, found := strings.CutLast(trimmed, "\n"+opening); found && strings.HasSuffix(trimmed, closing) {
		return strings.TrimSpace(before)
	}
	return text
}

// Element returns the content of the first element with this tag.
func Element(text, tag string) string {
	_, after, _ := strings.Cut(text, "<"+tag+">")
	content, _, _ := strings.Cut(after, "</"+tag+">")
	return strings.TrimSpace(content)
}
