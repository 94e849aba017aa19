package wire

import (
	"bytes"
	"errors"
	"testing"
)

// The signature is from Python's hmac module, as jupyter_client computes it.
var signed = [][]byte{
	[]byte("route"), []byte(delimiter), []byte("66f64391dd515231bcc648602e55359044bb8063bef6779e9fa6a00df4621df5"),
	[]byte(`{"msg_id":"1","msg_type":"kernel_info_request"}`), []byte("{}"), []byte("{}"), []byte("{}"),
}

func TestSignedMessageIsAcceptedOnce(t *testing.T) {
	session := NewSession("key")
	message, err := session.Decode(signed)
	if err != nil || message.Type != "kernel_info_request" || string(message.Route[0]) != "route" {
		t.Fatalf("got %+v, %v", message, err)
	}
	if _, err := session.Decode(signed); !errors.Is(err, ErrReplayed) {
		t.Errorf("the second time: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	separator := []byte("\n")
	f.Add(bytes.Join(signed, separator))
	f.Add([]byte(delimiter + "\n\nnull\nnull\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames := bytes.Split(data, separator)
		if _, err := NewSession("a key that the fuzzer has no signature for").Decode(frames); err == nil {
			t.Fatal("a forged message was accepted")
		}
		open := NewSession("")
		request, err := open.Decode(frames)
		if err != nil {
			return
		}
		_, answer := open.Encode(request.Route, "reply", request.Header, nil, nil)
		if reply, err := open.Decode(answer); err != nil || reply.ParentID != request.ID {
			t.Errorf("the reply to %q is %+v, %v", request.ID, reply, err)
		}
	})
}
