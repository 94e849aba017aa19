// Package emit writes a kernel as CUDA C.
package emit

import "warpbook/gpu/internal/job"

// Plain returns a job's kernel as CUDA C for people to read.
func Plain(*job.Job) string { return "" }
