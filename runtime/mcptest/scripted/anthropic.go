package scripted

import "encoding/json"

func readMessages(body []byte, into *Request) error {
	var request struct {
		Tools    []object
		Messages []struct{ Content any }
	}
	err := json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		into.Tools[text(tool["name"])] = text(tool)
	}
	for _, message := range request.Messages {
		blocks, _ := message.Content.([]any)
		for _, block := range blocks {
			if block.(object)["type"] == "tool_result" {
				into.Results = append(into.Results, blocksText(block.(object)["content"]))
			}
		}
	}
	return err
}

// blocksText returns the text of content that is a string or a list of blocks.
func blocksText(content any) (all string) {
	blocks, isList := content.([]any)
	if !isList {
		return text(content)
	}
	for _, block := range blocks {
		all += text(block.(object)["text"])
	}
	return all
}

func answerMessages(call *Call, id string) []any {
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if call != nil {
		block, reason = object{"type": "tool_use", "id": id, "name": call.Name, "input": object{}}, "tool_use"
		delta = object{"type": "input_json_delta", "partial_json": text(call.arguments())}
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": id, "type": "message", "role": "assistant", "content": []any{}, "usage": usage}
	message["model"] = "scripted"
	return []any{
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		object{"type": "message_stop"},
	}
}
