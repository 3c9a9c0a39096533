package scripted

import (
	"encoding/json"
	"maps"
	"strings"
)

type object = map[string]any

// A protocol is one vendor's streaming API.
type protocol struct {
	// path is the end of its URL's path.
	path string
	read func(body []byte, into *Request) error
	// answer returns the events of a turn that makes the call, or ends the conversation if that is nil.
	answer func(call *Call, id string) []any
}

var protocols = []protocol{
	{"/responses", readResponses, answerResponses},
	{"/chat/completions", readChat, answerChat},
	{":streamGenerateContent", readGemini, answerGemini},
	{"/messages", readMessages, answerMessages},
}

// arguments is never nil, which would be sent as null.
func (c *Call) arguments() object {
	all := object{}
	maps.Copy(all, c.Arguments)
	return all
}

func readResponses(body []byte, into *Request) error {
	var request struct {
		Tools []any
		Input []struct {
			Type   string
			Tools  []any
			Output any
		}
	}
	err := json.Unmarshal(body, &request)
	addResponsesTools(into, "", request.Tools)
	for _, item := range request.Input {
		addResponsesTools(into, "", item.Tools)
		if !strings.HasSuffix(item.Type, "_output") {
			continue
		}
		result := text(item.Output)
		if parts, isList := item.Output.([]any); isList {
			result = ""
			for _, part := range parts {
				result += text(part.(object)["text"])
			}
		}
		into.Results = append(into.Results, result)
	}
	return err
}

func addResponsesTools(into *Request, prefix string, tools []any) {
	for _, tool := range tools {
		definition := maps.Clone(tool.(object))
		name, _ := definition["name"].(string)
		if members, isNamespace := definition["tools"].([]any); isNamespace {
			addResponsesTools(into, name+".", members)
			delete(definition, "tools")
		}
		into.Tools[prefix+name] = text(definition)
	}
}

func answerResponses(call *Call, id string) []any {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	if call != nil {
		item = object{"type": "function_call", "arguments": text(call.arguments())}
		if call.Input != "" {
			item = object{"type": "custom_tool_call", "input": call.Input}
		}
		item["call_id"], item["name"] = id, call.Name
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
	}
	return []any{
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id}},
	}
}

func readChat(body []byte, into *Request) error {
	var request struct {
		Tools    []struct{ Function object }
		Messages []struct {
			Role    string
			Content any
		}
	}
	err := json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		into.Tools[text(tool.Function["name"])] = text(tool.Function)
	}
	for _, message := range request.Messages {
		if message.Role == "tool" {
			into.Results = append(into.Results, text(message.Content))
		}
	}
	return err
}

func answerChat(call *Call, id string) []any {
	delta, reason := object{"role": "assistant", "content": "done"}, "stop"
	if call != nil {
		function := object{"name": call.Name, "arguments": text(call.arguments())}
		calls := []object{{"index": 0, "id": id, "type": "function", "function": function}}
		delta, reason = object{"role": "assistant", "tool_calls": calls}, "tool_calls"
	}
	choices := []object{{"index": 0, "delta": delta, "finish_reason": reason}}
	return []any{object{"id": id, "object": "chat.completion.chunk", "choices": choices}, "[DONE]"}
}

func readGemini(body []byte, into *Request) error {
	var request struct {
		Tools    []struct{ FunctionDeclarations []object }
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	err := json.Unmarshal(body, &request)
	for _, group := range request.Tools {
		for _, declaration := range group.FunctionDeclarations {
			into.Tools[text(declaration["name"])] = text(declaration)
		}
	}
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			if r := part.FunctionResponse; r != nil {
				into.Results = append(into.Results, r.Response.Output+r.Response.Error)
			}
		}
	}
	return err
}

func answerGemini(call *Call, _ string) []any {
	part := object{"text": "done"}
	if call != nil {
		part = object{"functionCall": object{"name": call.Name, "args": call.arguments()}}
	}
	content := object{"role": "model", "parts": []object{part}}
	return []any{object{"candidates": []object{{"content": content, "finishReason": "STOP"}}}}
}
