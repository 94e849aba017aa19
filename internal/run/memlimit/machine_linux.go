package memlimit

import (
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// machineMemory returns the size of the machine's memory or, if that is less, of the container's.
func machineMemory() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	size := int64(info.Totalram) * int64(info.Unit)
	for _, file := range cgroupLimitFiles() {
		text, _ := os.ReadFile(file) // most levels have no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			size = min(size, limit)
		}
	}
	return size
}

func cgroupLimitFiles() []string {
	const root = "/sys/fs/cgroup"
	files := []string{root + "/memory/memory.limit_in_bytes", root + "/memory.max"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		for ; unified && len(group) > 1; group = path.Dir(group) {
			files = append(files, path.Join(root, group, "memory.max"))
		}
	}
	return files
}
