package cudart

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"warpbook/internal/run/device"
)

// Attribute is a cudaDeviceAttr.
type Attribute int

// Properties has the attributes behind each field of cudaDeviceProp.
var Properties = map[string][]Attribute{
	"maxThreadsPerBlock": {1}, "maxThreadsDim": {2, 3, 4}, "maxGridSize": {5, 6, 7}, "sharedMemPerBlock": {8}, "totalConstMem": {9},
	"warpSize": {10}, "memPitch": {11}, "regsPerBlock": {12}, "clockRate": {13}, "textureAlignment": {14}, "deviceOverlap": {15},
	"multiProcessorCount": {16}, "kernelExecTimeoutEnabled": {17}, "integrated": {18}, "canMapHostMemory": {19}, "computeMode": {20},
	"maxTexture1D": {21}, "maxTexture2D": {22, 23}, "maxTexture3D": {24, 25, 26}, "maxTexture2DLayered": {27, 28, 29},
	"surfaceAlignment": {30}, "concurrentKernels": {31}, "ECCEnabled": {32}, "pciBusID": {33}, "pciDeviceID": {34}, "tccDriver": {35},
	"memoryClockRate": {36}, "memoryBusWidth": {37}, "l2CacheSize": {38}, "maxThreadsPerMultiProcessor": {39},
	"asyncEngineCount": {40}, "unifiedAddressing": {41}, "maxTexture1DLayered": {42, 43}, "pciDomainID": {50}, "texturePitchAlignment": {51},
	"major": {75}, "minor": {76}, "streamPrioritiesSupported": {78}, "globalL1CacheSupported": {79}, "localL1CacheSupported": {80},
	"sharedMemPerMultiprocessor": {81}, "regsPerMultiprocessor": {82}, "managedMemory": {83}, "isMultiGpuBoard": {84},
	"multiGpuBoardGroupID": {85}, "hostNativeAtomicSupported": {86}, "singleToDoublePrecisionPerfRatio": {87}, "pageableMemoryAccess": {88},
	"concurrentManagedAccess": {89}, "computePreemptionSupported": {90}, "canUseHostPointerForRegisteredMem": {91},
	"cooperativeLaunch": {95}, "cooperativeMultiDeviceLaunch": {96}, "sharedMemPerBlockOptin": {97}, "hostRegisterSupported": {99},
	"pageableMemoryAccessUsesHostPageTables": {100}, "directManagedMemAccessFromHost": {101}, "maxBlocksPerMultiProcessor": {106},
	"persistingL2CacheMaxSize": {108}, "accessPolicyMaxWindowSize": {109}, "reservedSharedMemPerBlock": {111}, "memoryPoolsSupported": {115},
}

// version is the CUDA whose runtime this follows: the last with the fields and error codes that courses use.
const version = 12090

// The settings that a program can store and read back. None changes how a kernel runs here.
const (
	limitSetting = iota
	flagsSetting
	cacheSetting
	bankSetting
)

var defaultSettings = map[[2]int]int{
	{limitSetting, 0}: 1024, {limitSetting, 1}: 1 << 20, {limitSetting, 2}: 8 << 20, {limitSetting, 3}: 2, {limitSetting, 4}: 2048,
	{limitSetting, 5}: 64, {flagsSetting}: 8, {bankSetting}: 1,
}

func (r *Runtime) checkDevice(number int) *failure {
	if number != 0 {
		return r.fail(invalidDevice, "Ask cudaGetDeviceCount how many there are.", "there is no device %d, only device 0", number)
	}
	return nil
}

func (r *Runtime) deviceAPI() api {
	constant := func(value int) func(args) *failure {
		return func(a args) *failure { return r.give(a.Pointer(0), 4, value) }
	}
	set := func(setting int) func(args) *failure {
		return func(a args) *failure { r.settings[[2]int{setting}] = a.Int(0); return nil }
	}
	get := func(setting int) func(args) *failure {
		return func(a args) *failure { return r.give(a.Pointer(0), 4, r.settings[[2]int{setting}]) }
	}
	noPeer := func(args) *failure { return r.fail(invalidDevice, "", "there is only one device") }
	ofKernel := func(i int, use func(args, *kernel) *failure) func(args) *failure {
		return func(a args) *failure {
			k, failed := r.kernel(a.Pointer(i))
			if failed != nil {
				return failed
			}
			return use(a, k)
		}
	}
	return api{
		"cudaGetDeviceCount": constant(1), "cudaGetDevice": constant(0), "cudaChooseDevice": constant(0),
		"cudaDriverGetVersion": constant(version), "cudaRuntimeGetVersion": constant(version),
		"cudaSetDevice":           func(a args) *failure { return r.checkDevice(a.Int(0)) },
		"cudaDeviceReset":         r.reset,
		"cudaGetDeviceProperties": r.deviceProperties,
		"cudaDeviceGetAttribute": func(a args) *failure {
			value, known := r.backend.Attribute(Attribute(a[1]))
			if !known {
				return r.fail(invalidValue, "", "%d is no attribute", a.Int(1))
			}
			return cmp.Or(r.checkDevice(a.Int(2)), r.give(a.Pointer(0), 4, value))
		},
		"cudaSetDeviceFlags": set(flagsSetting), "cudaGetDeviceFlags": get(flagsSetting),
		"cudaDeviceSetCacheConfig": set(cacheSetting), "cudaDeviceGetCacheConfig": get(cacheSetting),
		"cudaDeviceSetSharedMemConfig": succeeds, "cudaDeviceGetSharedMemConfig": get(bankSetting),
		"cudaDeviceSetLimit": func(a args) *failure { r.settings[[2]int{limitSetting, a.Int(0)}] = a.Int(1); return nil },
		"cudaDeviceGetLimit": func(a args) *failure { return r.give(a.Pointer(0), 8, r.settings[[2]int{limitSetting, a.Int(1)}]) },
		"cudaDeviceCanAccessPeer": func(a args) *failure {
			return cmp.Or(r.checkDevice(a.Int(1)), r.checkDevice(a.Int(2)), r.give(a.Pointer(0), 4, 0))
		},
		"cudaDeviceEnablePeerAccess": noPeer, "cudaDeviceDisablePeerAccess": noPeer,
		"cudaProfilerStart": succeeds, "cudaProfilerStop": succeeds,

		"cudaFuncSetCacheConfig": succeeds, "cudaFuncSetSharedMemConfig": succeeds,
		"cudaFuncSetAttribute":  ofKernel(0, r.setAttribute),
		"cudaFuncGetAttributes": ofKernel(1, r.functionAttributes),
		"cudaOccupancyMaxActiveBlocksPerMultiprocessor": ofKernel(1, func(a args, k *kernel) *failure {
			if a.Int(2) < 1 {
				return r.fail(invalidValue, "", "the block size is %d", a.Int(2))
			}
			return r.give(a.Pointer(0), 4, r.residentBlocks(k, a.Int(2), a[3]))
		}),
		"cudaOccupancyMaxPotentialBlockSize": ofKernel(2, r.bestBlockSize),
	}
}

func (r *Runtime) reset(args) *failure {
	r.waitForAll()
	r.sticky, r.coming, r.last = success, success, success
	for _, id := range slices.Sorted(maps.Keys(r.blocks)) {
		if b := r.blocks[id]; b.space != registered && r.IsDynamic(b.Allocation) {
			r.release(b)
		} else if b.space != managed {
			delete(r.blocks, id)
		}
	}
	for _, k := range r.kernels {
		k.recent, k.maxDynamicShared = nil, 0
	}
	for _, handle := range slices.Sorted(maps.Keys(r.handles)) {
		r.Free(r.Allocation(handle))
	}
	clear(r.handles)
	return nil
}

func (r *Runtime) deviceProperties(a args) *failure {
	if failed := cmp.Or(r.checkDevice(a.Int(1)), r.give(a.Pointer(0), 1, 0)); failed != nil {
		return failed
	}
	p := r.structure(a, 0)
	p.zero()
	r.PutString(p.field("name").at, r.backend.Spec().Label())
	p.field("totalGlobalMem").put(r.backend.Memory())
	for name, attributes := range Properties {
		for i, attribute := range attributes {
			field := p.field(name)
			if len(attributes) > 1 {
				field = field.element(i)
			}
			value, _ := r.backend.Attribute(attribute) // one that the device lacks is 0
			field.put(value)
		}
	}
	return nil
}

func (r *Runtime) setAttribute(a args, k *kernel) *failure {
	const maxDynamicSharedMemorySize = 8
	if a.Int(1) != maxDynamicSharedMemorySize {
		return nil
	}
	if most := r.backend.Spec().SharedOptIn - k.Resources().StaticSharedBytes; a.Int(2) > most || a.Int(2) < 0 {
		return r.fail(invalidValue, "", "it is asked for %d bytes of dynamic shared memory, and the %s has at most %d for this kernel", a.Int(2), r.backend.Spec().Label(), most)
	}
	k.maxDynamicShared = a.Int(2)
	return nil
}

func (k *kernel) mostThreads() int {
	return min(cmp.Or(k.source.MaxThreads, device.MaxBlockThreads), device.MaxBlockThreads, device.WarpsWithRegisters(max(1, k.Resources().Registers))*device.WarpSize)
}

func (k *kernel) mostDynamicShared() int {
	return cmp.Or(k.maxDynamicShared, device.SharedWithoutOpt-k.Resources().StaticSharedBytes)
}

func (r *Runtime) functionAttributes(a args, k *kernel) *failure {
	result, used, spec := r.structure(a, 0), k.Resources(), r.backend.Spec()
	result.zero()
	for name, value := range map[string]int{
		"sharedSizeBytes": used.StaticSharedBytes, "localSizeBytes": used.LocalBytes, "numRegs": used.Registers,
		"maxThreadsPerBlock": k.mostThreads(), "maxDynamicSharedSizeBytes": k.mostDynamicShared(), "preferredShmemCarveout": -1,
		"ptxVersion": 10*spec.Major + spec.Minor, "binaryVersion": 10*spec.Major + spec.Minor,
	} {
		result.field(name).put(value)
	}
	r.admitRegisters(k)
	return nil
}

func (r *Runtime) admitRegisters(k *kernel) {
	if r.backend.Spec().Simulated {
		r.SayOnce(fmt.Sprintf("The simulator takes every kernel to use %d registers a thread; on a card, occupancy follows from the compiler's count.", k.Resources().Registers))
	}
}

func (r *Runtime) residentBlocks(k *kernel, threads int, dynamicShared uint64) int {
	if threads > k.mostThreads() || dynamicShared > uint64(max(0, k.mostDynamicShared())) {
		return 0
	}
	used := k.Resources()
	return r.backend.Spec().Occupancy(threads, used.Registers, used.StaticSharedBytes+int(dynamicShared)).BlocksPerSM
}

// bestBlockSize finds the largest block among those that put the most threads on an SM.
func (r *Runtime) bestBlockSize(a args, k *kernel) *failure {
	limit, best, blocks := k.mostThreads(), 0, 0
	if a.Int(4) > 0 {
		limit = min(limit, a.Int(4))
	}
	for warps := device.Warps(limit); warps > 0; warps-- {
		threads := min(limit, warps*device.WarpSize)
		if n := r.residentBlocks(k, threads, a[3]); n*threads > blocks*best {
			best, blocks = threads, n
		}
	}
	return cmp.Or(r.give(a.Pointer(0), 4, blocks*r.backend.Spec().SMs), r.give(a.Pointer(1), 4, best))
}
