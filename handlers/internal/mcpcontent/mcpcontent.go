// Package mcpcontent reads the result that another MCP server gave.
package mcpcontent

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/runtime/media"
)

// Of passes on text, images and links, and names what it leaves out. It
// follows no link, and takes nothing else for an image.
func Of(result *mcp.CallToolResult) (media.Content, error) {
	content := media.Content{IsError: result.IsError}
	var imageBytes int64
	for _, item := range result.Content {
		block := media.Text("[content that is not text, an image or a link was left out]")
		switch item := item.(type) {
		case *mcp.TextContent:
			block = media.Text(item.Text)
		case *mcp.ImageContent:
			imageBytes += int64(len(item.Data))
			err := media.CheckSize("the total of the result's images", imageBytes)
			if err == nil {
				block, err = media.Image("an image in the result", item.Data)
			}
			if err != nil {
				return media.Content{}, err
			}
		case *mcp.ResourceLink:
			block = media.Block{Type: media.LinkType, URI: item.URI, Name: item.Name, Description: item.Description, MIMEType: item.MIMEType}
		case *mcp.AudioContent:
			block = media.Text(fmt.Sprintf("[%d bytes of audio were left out]", len(item.Data)))
		case *mcp.EmbeddedResource:
			if r := item.Resource; r != nil && len(r.Blob) > 0 {
				block = media.Text(fmt.Sprintf("[%s: %d binary bytes were left out]", r.URI, len(r.Blob)))
			} else if r != nil {
				block = media.Text(r.URI + ":\n" + r.Text)
			}
		}
		content.Blocks = append(content.Blocks, block)
	}
	if result.StructuredContent != nil && !Repeats(result) {
		content.Blocks = append(content.Blocks, media.Text(withoutMedia(encode(result.StructuredContent), result)))
	}
	return content, nil
}

// withoutMedia takes the bytes of a result's images, audio and binary resources out of JSON that repeats them.
func withoutMedia(text string, result *mcp.CallToolResult) string {
	for _, item := range result.Content {
		var data []byte
		switch item := item.(type) {
		case *mcp.ImageContent:
			data = item.Data
		case *mcp.AudioContent:
			data = item.Data
		case *mcp.EmbeddedResource:
			if item.Resource != nil {
				data = item.Resource.Blob
			}
		}
		if len(data) > 0 {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(data), "[the bytes of a block above]")
		}
	}
	return text
}

// Repeats reports whether a result's structured content says only what its blocks
// do. It is then a text block's JSON, or an object that wraps that, the text or the blocks.
func Repeats(result *mcp.CallToolResult) bool {
	forms := []string{encode(result.StructuredContent)}
	if object, _ := result.StructuredContent.(map[string]any); len(object) == 1 {
		// Servers' libraries put what is not an object under one of these names.
		for _, name := range []string{"result", "content"} {
			if wrapped, has := object[name]; has {
				forms = append(forms, encode(wrapped))
			}
		}
	}
	if blocks, err := json.Marshal(result.Content); err == nil && len(result.Content) > 0 {
		if slices.Contains(forms, normalize(string(blocks))) {
			return true
		}
	}
	return slices.ContainsFunc(result.Content, func(item mcp.Content) bool {
		text, isText := item.(*mcp.TextContent)
		return isText && (slices.Contains(forms, encode(text.Text)) || slices.Contains(forms, normalize(text.Text)))
	})
}

// normalize returns JSON as encode writes it, and "" for other text.
func normalize(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return ""
	}
	return encode(value)
}

// encode writes a value that was decoded from JSON. Our own encoder would quote the SDK's json.Number.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
