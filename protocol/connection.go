package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
)

// Connection is the content of a connection file: where a kernel listens, and the key
// that signs its messages. A TCP port of 0 asks [Listen] for any free port.
type Connection struct {
	Transport       string `json:"transport"` // "tcp", the default, or "ipc"
	IP              string `json:"ip"`        // an address, or the stem of the paths of ipc sockets
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	StdinPort       int    `json:"stdin_port"`
	IOPubPort       int    `json:"iopub_port"`
	HeartbeatPort   int    `json:"hb_port"`
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"` // "hmac-sha256", the default
}

// ReadConnection reads a connection file.
func ReadConnection(path string) (Connection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, err
	}
	c, err := parseConnection(data)
	if err != nil {
		return Connection{}, fmt.Errorf("%s is not a usable connection file: %w", path, err)
	}
	return c, nil
}

func parseConnection(data []byte) (Connection, error) {
	var file struct {
		Connection
		// Signing must not go off because the key was left out or misspelled.
		Key      *string `json:"key"`
		CurveKey string  `json:"curve_secretkey"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return Connection{}, err
	}
	if file.Key == nil {
		return Connection{}, errors.New("it has no key")
	}
	if file.CurveKey != "" {
		return Connection{}, errors.New("it asks for CurveZMQ encryption, which is not supported")
	}
	file.Connection.Key = *file.Key
	for _, port := range file.ports() {
		if *port < 1 || *port > 65535 {
			return Connection{}, errors.New("it needs five ports from 1 to 65535")
		}
	}
	return file.Connection, file.check()
}

func (c Connection) check() error {
	switch {
	case c.Transport != "" && c.Transport != "tcp" && c.Transport != "ipc":
		return fmt.Errorf("the transport %q is not supported; use tcp or ipc", c.Transport)
	case c.SignatureScheme != "" && c.SignatureScheme != "hmac-sha256":
		return fmt.Errorf("the signature scheme %q is not supported; use hmac-sha256", c.SignatureScheme)
	case c.IP == "":
		return errors.New("it has no ip")
	}
	return nil
}

// channel indexes the five sockets.
type channel int

const (
	shell channel = iota
	control
	stdin
	iopub
	heartbeat
	channels
)

func (c *Connection) ports() [channels]*int {
	return [...]*int{&c.ShellPort, &c.ControlPort, &c.StdinPort, &c.IOPubPort, &c.HeartbeatPort}
}

func (c Connection) endpoint(ch channel) (network, address string) {
	port := strconv.Itoa(*c.ports()[ch])
	switch {
	case c.Transport == "ipc":
		return "unix", c.IP + "-" + port
	case c.IP == "*":
		return "tcp", ":" + port
	}
	return "tcp", net.JoinHostPort(c.IP, port)
}
