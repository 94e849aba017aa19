// Package wire turns Jupyter messages into signed ZeroMQ frames and back, as "The Wire
// Protocol" in the messaging specification lays down.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// Version is the version of the messaging specification.
const Version = "5.5"

const delimiter = "<IDS|MSG>"

// Why a message is refused.
var (
	ErrMalformed = errors.New("not a Jupyter message")
	ErrSignature = errors.New("wrong signature")
	ErrReplayed  = errors.New("repeats an earlier message")
)

// Header names a message.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// Message is a message whose signature was right. Binary buffers are dropped.
type Message struct {
	Route    [][]byte // the frames before the delimiter
	ID, Type string
	// Header is kept as it came, since replies quote it with the fields that we ignore.
	Header   json.RawMessage
	ParentID string
	Metadata json.RawMessage
	Content  json.RawMessage
}

// Session signs and checks messages with one key. An empty key turns both off.
type Session struct {
	id  string
	key []byte

	mu   sync.Mutex
	seen map[[16]byte]struct{} // grows only by messages that were signed with the key
}

// NewSession returns a session with a new id.
func NewSession(key string) *Session {
	return &Session{id: uuid.NewString(), key: []byte(key), seen: map[[16]byte]struct{}{}}
}

// Encode returns a new message's id and its frames, route first. The parent is a header
// and may be nil, as may metadata.
func (s *Session) Encode(route [][]byte, kind string, parent json.RawMessage, metadata, content any) (string, [][]byte) {
	header := Header{
		ID: uuid.NewString(), Type: kind, Session: s.id, Username: "warpbook",
		Date: time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"), Version: Version,
	}
	if parent == nil {
		parent = marshal(nil)
	}
	parts := [][]byte{marshal(header), parent, marshal(metadata), marshal(content)}
	signature := hex.AppendEncode(nil, s.sign(parts))
	return header.ID, slices.Concat(route, [][]byte{[]byte(delimiter), signature}, parts)
}

// marshal is for our own types, which always encode.
func marshal(value any) []byte {
	if value == nil {
		return []byte("{}")
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("wire: cannot encode %T: %v", value, err))
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func (s *Session) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// Decode checks and reads a message. It accepts each signed message only once.
func (s *Session) Decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return nil, ErrMalformed
	}
	parts := frames[at+2 : at+6]
	if err := s.authenticate(frames[at+1], parts); err != nil {
		return nil, err
	}
	var header, parent struct {
		ID   string `json:"msg_id"`
		Type string `json:"msg_type"`
	}
	if json.Unmarshal(parts[0], &header) != nil || json.Unmarshal(parts[1], &parent) != nil || header.Type == "" {
		return nil, ErrMalformed
	}
	return &Message{
		Route: frames[:at], ID: header.ID, Type: header.Type,
		Header: parts[0], ParentID: parent.ID, Metadata: parts[2], Content: parts[3],
	}, nil
}

func (s *Session) authenticate(signature []byte, parts [][]byte) error {
	if len(s.key) == 0 {
		return nil
	}
	digest := s.sign(parts)
	if given, err := hex.AppendDecode(nil, signature); err != nil || !hmac.Equal(given, digest) {
		return ErrSignature
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, repeated := s.seen[[16]byte(digest)]; repeated {
		return ErrReplayed
	}
	s.seen[[16]byte(digest)] = struct{}{}
	return nil
}
