package cuda

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	lru "github.com/hashicorp/golang-lru/v2"

	"warpbook/gpu/internal/cuda/dl"
	"warpbook/internal/run/device"
)

// ErrNoCompiler is the cause of an error on a machine without NVRTC.
var ErrNoCompiler = errors.New("NVRTC, NVIDIA's run-time compiler, was not found")

// compiler is one version of NVRTC.
type compiler struct {
	major, minor int
	targets      []int32 // compute capabilities, times ten

	version, targetCount, targetList, create, destroy, run dl.Func
	logSize, log, cubinSize, cubin                         dl.Func

	cubins               *lru.Cache[string, []byte] // by options and source, so that running a cell again compiles nothing
	modules              *lru.Cache[string, moduleOrError]
	addName, loweredName dl.Func
}

const maxCubins = 256

// compilers holds each NVRTC that has been loaded, by its name or path.
var compilers struct {
	sync.Mutex
	loaded map[string]*compiler
}

// findCompiler returns an NVRTC whose code a device and a driver can run. driverMajor is
// the newest CUDA that the driver knows, or 0 for any.
func findCompiler(spec *device.Spec, driverMajor int) (*compiler, error) {
	compilers.Lock()
	defer compilers.Unlock()
	suits := func(c *compiler) bool {
		return slices.Contains(c.targets, int32(10*spec.Major+spec.Minor)) && (driverMajor == 0 || c.major <= driverMajor)
	}
	var unsuited *compiler
	for _, path := range nvrtcCandidates() {
		c, err := loadCompiler(path)
		if errors.Is(err, dl.ErrUnsupported) {
			return nil, fmt.Errorf("%w: %w", ErrNoCompiler, err)
		} else if err != nil {
			continue
		}
		if suits(c) {
			return c, nil
		}
		unsuited = c
	}
	return nil, noCompiler(unsuited, spec, driverMajor)
}

// firstCompilers has the first NVRTC for each compute capability, times ten, that came after CUDA 12.0.
var firstCompilers = map[int][2]int{100: {12, 8}, 101: {12, 8}, 120: {12, 8}, 103: {12, 9}, 121: {12, 9}, 110: {13, 0}}

func noCompiler(found *compiler, spec *device.Spec, driverMajor int) error {
	major, minor := 12, 0 // the last major version for the oldest cards, which any later driver runs too
	if first, ok := firstCompilers[10*spec.Major+spec.Minor]; ok {
		major, minor = first[0], first[1]
	} else if driverMajor == 11 {
		major, minor = 11, 8
	}
	wheel, versions := fmt.Sprint("nvidia-cuda-nvrtc-cu", major), fmt.Sprintf(">=%d.%d,<%d", major, minor, major+1)
	if major >= 13 {
		wheel = "nvidia-cuda-nvrtc"
	}
	remedy := fmt.Sprintf(`install it with "pip install '%s%s'" or "conda install -c conda-forge 'cuda-nvrtc%[2]s'", `+
		"or set CUDA_HOME to a CUDA toolkit, and restart the kernel", wheel, versions)
	switch {
	case found == nil:
		return fmt.Errorf("%w; %s", ErrNoCompiler, remedy)
	case driverMajor != 0 && found.major > driverMajor:
		return fmt.Errorf("NVRTC %d.%d is newer than NVIDIA's driver, which is for CUDA %d. Update the driver, or get an older NVRTC: %s",
			found.major, found.minor, driverMajor, remedy)
	}
	return fmt.Errorf("NVRTC %d.%d cannot compile for the %s (compute capability %d.%d). Get one that can: %s",
		found.major, found.minor, spec.Name, spec.Major, spec.Minor, remedy)
}

func loadCompiler(path string) (*compiler, error) {
	if c := compilers.loaded[path]; c != nil {
		return c, nil
	}
	library, err := dl.Open(path)
	if err != nil {
		return nil, err
	}
	c := &compiler{}
	c.cubins, _ = lru.New[string, []byte](maxCubins)
	c.modules, _ = lru.New[string, moduleOrError](maxCubins)
	err = findAll(library, map[string]*dl.Func{
		"nvrtcAddNameExpression": &c.addName, "nvrtcGetLoweredName": &c.loweredName,
		"nvrtcVersion": &c.version, "nvrtcGetNumSupportedArchs": &c.targetCount, "nvrtcGetSupportedArchs": &c.targetList,
		"nvrtcCreateProgram": &c.create, "nvrtcDestroyProgram": &c.destroy, "nvrtcCompileProgram": &c.run,
		"nvrtcGetProgramLogSize": &c.logSize, "nvrtcGetProgramLog": &c.log, "nvrtcGetCUBINSize": &c.cubinSize, "nvrtcGetCUBIN": &c.cubin,
	})
	if err != nil {
		return nil, err
	}
	var major, minor, count int32
	c.version.Call(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	c.targetCount.Call(uintptr(unsafe.Pointer(&count)))
	c.major, c.minor, c.targets = int(major), int(minor), make([]int32, count+1)
	c.targetList.Call(uintptr(unsafe.Pointer(&c.targets[0])))
	if filepath.IsAbs(path) {
		// NVRTC asks the loader for this by name, and says so in its log if it is missing.
		_, _ = dl.Open(filepath.Join(filepath.Dir(path), fmt.Sprintf("libnvrtc-builtins.so.%d.%d", major, minor)))
	}
	if compilers.loaded == nil {
		compilers.loaded = map[string]*compiler{}
	}
	compilers.loaded[path] = c
	return c, nil
}

// settings is what a compilation depends on besides its source.
type settings struct {
	major, minor int
	fastMath     bool
	maxRegisters int
	untimed      bool // speed does not matter
}

func (c *compiler) options(s settings) []string {
	exact := fmt.Sprint(!s.fastMath)
	options := []string{
		fmt.Sprintf("--gpu-architecture=sm_%d%d", s.major, s.minor), "--std=c++17", "--disable-warnings",
		fmt.Sprint("--fmad=", s.fastMath), "--prec-div=" + exact, "--prec-sqrt=" + exact,
	}
	if s.maxRegisters > 0 {
		options = append(options, fmt.Sprint("--maxrregcount=", s.maxRegisters))
	}
	if s.untimed {
		options = append(options, "--ptxas-options=-O0")
	}
	return append(options, c.quickOptions()...)
}

func (c *compiler) quickOptions() (options []string) {
	if c.major*100+c.minor >= 1204 {
		options = append(options, "--minimal") // leaves out textures and the like, for speed
	}
	if c.major*100+c.minor >= 1209 {
		options = append(options, "--no-cache") // which would start the driver, and write to the disk
	}
	return options
}

// compile returns machine code.
func (c *compiler) compile(source string, s settings) ([]byte, error) {
	options := c.options(s)
	key := strings.Join(options, " ") + "\n" + source
	if cubin, ok := c.cubins.Get(key); ok {
		return cubin, nil
	}
	cubin, _, err := c.compileAfresh(source, options, nil)
	if err != nil {
		return nil, err
	}
	c.cubins.Add(key, cubin)
	return cubin, nil
}

// compileAfresh also returns the symbols of the kernels and variables that some expressions name.
func (c *compiler) compileAfresh(source string, options, names []string) (cubin []byte, symbols []string, err error) {
	var program uintptr
	if code := c.create.Call(uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(cString(source))), uintptr(unsafe.Pointer(cString("kernel.cu"))), 0, 0, 0); code != 0 {
		return nil, nil, fmt.Errorf("nvrtcCreateProgram failed with code %d", code)
	}
	defer func() { c.destroy.Call(uintptr(unsafe.Pointer(&program))) }()

	for _, name := range names {
		c.addName.Call(program, uintptr(unsafe.Pointer(cString(name))))
	}
	defer dl.MendSignals()
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pointers := make([]*byte, len(options))
	for i, option := range options {
		pointers[i] = cString(option)
		pinner.Pin(pointers[i])
	}
	if code := c.run.Call(program, uintptr(len(pointers)), uintptr(unsafe.Pointer(&pointers[0]))); code != 0 {
		log := strings.TrimRight(string(read(program, c.logSize, c.log)), "\x00\n")
		return nil, nil, &compileError{c, code, log}
	}
	for _, name := range names {
		var symbol *byte
		c.loweredName.Call(program, uintptr(unsafe.Pointer(cString(name))), uintptr(unsafe.Pointer(&symbol)))
		symbols = append(symbols, dl.String(symbol))
	}
	return read(program, c.cubinSize, c.cubin), symbols, nil
}

type compileError struct {
	by   *compiler
	code int
	log  string
}

func (e *compileError) Error() string {
	return fmt.Sprintf("NVRTC %d.%d could not compile the CUDA C that Warpbook wrote for this kernel (code %d). "+
		"That is no mistake of yours, and a simulated device can still run it.\n%.2000s", e.by.major, e.by.minor, e.code, e.log)
}

// read fetches one of a program's outputs.
func read(program uintptr, size, contents dl.Func) []byte {
	var n uintptr
	size.Call(program, uintptr(unsafe.Pointer(&n)))
	data := make([]byte, n+1)
	contents.Call(program, uintptr(unsafe.Pointer(&data[0])))
	return data[:n]
}
