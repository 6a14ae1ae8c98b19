package devmentorai

import (
	"cmp"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

type metadata struct {
	Role           source.String  `json:"role"`
	PageURL        source.String  `json:"pageUrl"`
	SelectedText   source.String  `json:"selectedText"`
	Error          jsontext.Value `json:"error"`
	StreamComplete *bool          `json:"streamComplete"`
	Images         []image        `json:"images"`
	ToolCalls      []struct {
		Name   string         `json:"toolName"`
		ID     string         `json:"toolCallId"`
		Status string         `json:"status"`
		Result jsontext.Value `json:"result"`
	} `json:"toolCalls"`
}

type image struct {
	ID           string `json:"id"`
	MimeType     string `json:"mimeType"`
	DataURL      string `json:"dataUrl"`
	FullImageURL string `json:"fullImageUrl"`
	ThumbnailURL string `json:"thumbnailUrl"`
}

// report adds a row of `messages`, with the pages that were captured for it.
func (h *history) report(b *source.Builder, message source.Row, pages []source.Row) {
	b.At(source.ParseTime(message["timestamp"]))
	b.Consumed(len(message["content"]) + len(message["metadata"]))
	id, raw := message["id"], jsontext.Value(cmp.Or(message["metadata"], "{}"))
	var meta metadata
	unreadable := source.Decode(raw, &meta)
	if unreadable != nil {
		source.DecodeFitting(raw, &meta)
	}

	var blocks []domain.Block
	if message["content"] != "" {
		blocks = append(blocks, domain.Text(message["content"]))
	}
	if meta.SelectedText != "" {
		blocks = append(blocks, source.Resource(cmp.Or(string(meta.PageURL), "selection:"), "text/plain", string(meta.SelectedText)))
	} else if meta.PageURL != "" {
		blocks = append(blocks, source.Link(string(meta.PageURL), string(meta.PageURL)))
	}
	for _, page := range pages {
		blocks = append(blocks, pageBlock(page))
	}
	var missing []string
	for _, picture := range meta.Images {
		if block, err := h.imageBlock(picture); err != nil {
			missing = append(missing, fmt.Sprintf("The image %s is missing: %v", cmp.Or(picture.FullImageURL, picture.ID), err))
		} else {
			b.Consumed(len(block.Rest))
			blocks = append(blocks, block)
		}
	}

	extensions := extensionsOf(raw)
	role := domain.Role(message["role"])
	switch {
	case meta.Role == "thought":
		b.SayWith(domain.Thought, id, blocks, nil)
	case role == domain.User:
		if blocks == nil {
			blocks = []domain.Block{domain.Text("")}
		}
		b.Prompt(id, blocks, extensions)
	case role == domain.Assistant:
		meta.reportCalls(b, id)
		b.SayWith(role, id, blocks, extensions)
	default:
		b.SayWith(domain.System, id, blocks, extensions)
	}
	if role != domain.Assistant {
		meta.reportCalls(b, id)
	}
	for _, note := range missing {
		b.Notice("warning", note)
	}
	if unreadable != nil {
		b.Keep("metadata", source.Encode(map[string]string{"messageId": id, "metadata": message["metadata"]}))
	}
	if failure := textOf(meta.Error); failure != "" {
		b.Fail(failure)
	} else if role == domain.Assistant && meta.Role != "thought" && (meta.StreamComplete == nil || *meta.StreamComplete) {
		b.End(domain.StopEndTurn)
	}
}

func (m *metadata) reportCalls(b *source.Builder, messageID string) {
	for i, call := range m.ToolCalls {
		id := cmp.Or(call.ID, fmt.Sprintf("%s/%d", messageID, i))
		b.Call(id, call.Name, nil)
		if call.Status == "completed" || call.Status == "error" {
			b.Result(id, source.StatusOf(call.Status == "completed"), domain.Text(textOf(call.Result)))
		}
	}
}

// extensionsOf keeps the metadata that no block or event holds.
func extensionsOf(raw jsontext.Value) jsontext.Value {
	var fields map[string]jsontext.Value
	if source.Decode(raw, &fields) != nil {
		return nil
	}
	for _, placed := range []string{"images", "toolCalls", "error"} {
		delete(fields, placed)
	}
	if len(fields) == 0 {
		return nil
	}
	return source.Encode(map[string]any{"_devmentorai": fields})
}

// textOf returns a string's text, and any other value's JSON.
func textOf(value jsontext.Value) (text string) {
	if source.Decode(value, &text) != nil {
		return string(value)
	}
	return text
}

func pageBlock(page source.Row) domain.Block {
	return source.Resource(cmp.Or(page["page_url"], "page:"), "application/json", page["context_json"])
}

// imageBlock finds an image under images/ or in the message. A thumbnail serves
// only for one that never had a file of its own.
func (h *history) imageBlock(picture image) (block domain.Block, err error) {
	for _, address := range []string{picture.FullImageURL, picture.DataURL, picture.ThumbnailURL} {
		if strings.HasPrefix(address, "data:image/") {
			return source.Link(address, ""), nil
		}
		if address == "" || (err != nil && address == picture.ThumbnailURL) {
			continue
		}
		var data []byte
		if data, err = h.readImage(address); err == nil {
			// The declared type is the upload's, and the file may have been converted since.
			mimeType := http.DetectContentType(data)
			if !strings.HasPrefix(mimeType, "image/") {
				mimeType = cmp.Or(picture.MimeType, mimeType)
			}
			return source.Media(mimeType, base64.StdEncoding.EncodeToString(data)), nil
		}
	}
	return block, cmp.Or(err, errors.New("the message does not say where it is"))
}

// readImage reads the file that a URL names. Neither the URL nor a link can lead out of images/.
func (h *history) readImage(address string) ([]byte, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("its address is no URL")
	}
	_, name, _ := strings.Cut("/"+parsed.Path, "/images/")
	if !fs.ValidPath(name) {
		return nil, errors.New("its address is not in the images folder")
	}
	folder, err := os.OpenRoot(filepath.Dir(h.path))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	images, err := folder.OpenRoot("images")
	if err != nil {
		return nil, err
	}
	defer images.Close()
	if info, err := images.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("the images folder has no such file")
	}
	return images.ReadFile(name)
}
