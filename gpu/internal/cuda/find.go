package cuda

import (
	"os"
	"path/filepath"
	"slices"
)

// nvrtcNames are tried on the loader's path, newest first.
var nvrtcNames = []string{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"}

// nvrtcCandidates lists names and paths that NVRTC may have, best first. Conda and pip
// put it outside the loader's path.
func nvrtcCandidates() []string {
	prefixes := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"), os.Getenv("VIRTUAL_ENV")}
	self, _ := os.Executable() // pip puts it in the environment's bin, which need not be on PATH
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(self)) {
		if dir = filepath.Clean(dir); filepath.Base(dir) == "bin" {
			prefixes = append(prefixes, filepath.Dir(dir))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	prefixes = append(prefixes, "/usr/local/cuda", "/opt/cuda")
	prefixes = append(prefixes, newestFirst("/usr/local/cuda-*")...)

	candidates := slices.Clone(nvrtcNames)
	for _, prefix := range prefixes {
		// A relative folder would load code from wherever a notebook happens to be.
		if !filepath.IsAbs(prefix) {
			continue
		}
		for _, dir := range []string{"lib64", "lib", "lib/python3*/*-packages/nvidia/cu*/lib"} {
			for _, path := range newestFirst(filepath.Join(prefix, dir, "libnvrtc.so.*")) {
				if !slices.Contains(candidates, path) {
					candidates = append(candidates, path)
				}
			}
		}
	}
	return candidates
}

func newestFirst(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // a folder whose name is a bad pattern has nothing for us
	slices.Reverse(paths)
	return paths
}
