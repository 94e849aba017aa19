// Package kernelspec is the kernel.json by which Jupyter starts Warpbook.
package kernelspec

import "encoding/json"

// OwnFolder in a command is replaced by Jupyter with the kernelspec's folder.
const OwnFolder = "{resource_dir}"

// For returns the file for an executable, with environment variables if there are any.
func For(executable string, env map[string]string) ([]byte, error) {
	spec, err := json.MarshalIndent(struct {
		Argv          []string          `json:"argv"`
		DisplayName   string            `json:"display_name"`
		Language      string            `json:"language"`
		InterruptMode string            `json:"interrupt_mode"`
		Env           map[string]string `json:"env,omitempty"`
	}{[]string{executable, "kernel", "{connection_file}"}, "Warpbook (Go)", "go", "message", env}, "", "  ")
	return append(spec, '\n'), err
}
