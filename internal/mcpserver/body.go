package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/memory"
	"ambit/internal/rawjson"
)

const (
	// maxValues bounds the JSON values of a request, each of which takes valueCost bytes once it is decoded.
	maxValues = 20_000
	valueCost = 400

	// maxBatch is how many requests one batch may have.
	maxBatch = 100

	// bodyCopies is how many times its size a request takes, from its JSON to the database's copy of a message with its attachments.
	bodyCopies = 7

	// maxTransfers is how many large requests and answers of one credential may be on the disk at once.
	maxTransfers = 16
)

// A refusedBody is a request that is answered without being parsed.
type refusedBody struct {
	status    int
	rejection rejection
}

func (r *refusedBody) write(w http.ResponseWriter) {
	if r.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	r.rejection.write(w, r.status)
}

func tooLargeBody(r rejection) *refusedBody {
	return &refusedBody{status: http.StatusRequestEntityTooLarge, rejection: r}
}

// noRoomFor refuses a request for want of memory or of disk.
func noRoomFor(cause error) *refusedBody {
	return &refusedBody{status: http.StatusServiceUnavailable, rejection: newRejection(nil, codeUnavailable, "Unavailable: "+fault.Text(cause))}
}

// readBody returns a request's body, once there is memory for all that will be made of it. Until then a large one waits on the disk.
func (h *HTTPHandler) readBody(ctx context.Context, w http.ResponseWriter, r *http.Request, ceiling access.Ceiling) ([]byte, *refusedBody) {
	limit := MaxRequestSize
	if r.ContentLength < 0 || r.ContentLength > memory.Large {
		limit = sizeLimit(ceiling)
		release, hasSlot := h.transfers.Take(ctx, partyOf(ceiling), memory.Patience)
		if !hasSlot {
			return nil, noRoomFor(memory.ErrBusy)
		}
		defer release()
	}
	parked, err := memory.Park(ctx, http.MaxBytesReader(w, r.Body, int64(limit)), int(r.ContentLength))
	switch {
	case is[*http.MaxBytesError](err):
		return nil, tooLargeBody(tooLarge(limit))
	case errors.Is(err, memory.ErrDisk):
		return nil, noRoomFor(err)
	case err != nil:
		unread := newRejection(nil, jsonrpc.CodeInvalidRequest, "The request could not be read to its end")
		return nil, &refusedBody{status: http.StatusBadRequest, rejection: unread}
	}
	defer parked.Close()
	body, _, err := parked.Load(ctx, bodyCopies)
	if err != nil {
		return nil, noRoomFor(err)
	}
	return body, admit(ctx, body)
}

func partyOf(c access.Ceiling) string { return string(c.Who().CredentialID) }

func sizeLimit(c access.Ceiling) int {
	for _, m := range c.Mailboxes() {
		if m.Has(access.EmailsSend) || m.Has(access.DraftsWrite) {
			return MaxMailRequestSize
		}
	}
	return MaxRequestSize
}

// admit refuses a body that would take far more memory than its size says.
func admit(ctx context.Context, body []byte) *refusedBody {
	values := rawjson.Count(body)
	if values > maxValues {
		return tooManyValues(body)
	}
	memory.Cover(ctx, values*valueCost)
	if values <= maxBatch || !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return nil
	}
	var batch []rawjson.Value
	if json.Unmarshal(body, &batch) == nil && len(batch) > maxBatch {
		return tooLargeBody(newRejection(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("A batch may have %d requests", maxBatch)))
	}
	return nil
}

func tooManyValues(body []byte) *refusedBody {
	if !json.Valid(body) {
		return &refusedBody{status: http.StatusBadRequest, rejection: reject(body, "")}
	}
	return tooLargeBody(newRejection(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("The request has more than %d JSON values", maxValues)))
}

// liftArguments takes the arguments out of a large tool call, since the SDK would copy
// them some ten times on their way to the tool. Any other body is returned as it is.
func liftArguments(body []byte) (rest []byte, arguments json.RawMessage) {
	if len(body) <= memory.Large {
		return body, nil
	}
	var request, params map[string]rawjson.Value
	var method string
	isParsed := json.Unmarshal(body, &request) == nil && json.Unmarshal(request["method"], &method) == nil
	if !isParsed || method != "tools/call" || json.Unmarshal(request["params"], &params) != nil || params["arguments"] == nil {
		return body, nil
	}
	arguments = json.RawMessage(params["arguments"])
	delete(params, "arguments")
	request["params"], _ = json.Marshal(params) // each value has just been read as JSON
	rest, _ = json.Marshal(request)
	return rest, arguments
}
