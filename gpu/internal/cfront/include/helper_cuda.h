#pragma once
// Error checks and the choice of a device, with the names and output that NVIDIA's samples expect.
#include <helper_string.h>
#include <stdint.h>

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define checkCudaErrors(call) check((call), #call, __FILE__, __LINE__)
#define getLastCudaError(message) __reportError(cudaGetLastError(), message, __FILE__, __LINE__, true)
#define printLastCudaError(message) __reportError(cudaGetLastError(), message, __FILE__, __LINE__, false)

inline const char *_cudaGetErrorEnum(cudaError_t error) { return cudaGetErrorName(error); }

template <class T> void check(T result, const char *call, const char *file, int line) {
    if (!result) return;
    fprintf(stderr, "CUDA error at %s:%d code=%d(%s) \"%s\" \n", file, line, (int)result, cudaGetErrorName((cudaError_t)result), call);
    exit(EXIT_FAILURE);
}

inline void __reportError(cudaError_t error, const char *message, const char *file, int line, bool fatal) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s(%d) : getLastCudaError() CUDA error : %s : (%d) %s.\n", file, line, message, (int)error, cudaGetErrorString(error));
    if (fatal) exit(EXIT_FAILURE);
}

inline int ftoi(float x) { return (int)(x < 0 ? x - 0.5 : x + 0.5); }

inline int _ConvertSMVer2Cores(int major, int minor) {
    if (major == 3) return 192;
    return major == 7 || (minor == 0 && (major == 6 || major == 8)) ? 64 : 128;
}

inline const char *_ConvertSMVer2ArchName(int major, int minor) {
    int version = 10 * major + minor;
    return version < 50 ? "Kepler" : version < 60 ? "Maxwell" : version < 70 ? "Pascal" : version < 75 ? "Volta" : version < 80 ? "Turing"
         : version < 89 ? "Ampere" : version < 90 ? "Ada" : version < 100 ? "Hopper" : "Blackwell";
}

inline int gpuGetMaxGflopsDeviceId() { return 0; }

inline int gpuDeviceInit(int device) {
    if (device > 0) return fprintf(stderr, ">> gpuDeviceInit (-device=%d) is not a valid GPU device. <<\n", device), -device;
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    printf("gpuDeviceInit() CUDA Device [0]: \"%s\n", _ConvertSMVer2ArchName(p.major, p.minor));
    return 0;
}

inline int findCudaDevice(int argc, const char **argv) {
    if (checkCmdLineFlag(argc, argv, "device")) {
        if (gpuDeviceInit(getCmdLineArgumentInt(argc, argv, "device=")) < 0) exit(EXIT_FAILURE);
        return 0;
    }
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    printf("GPU Device 0: \"%s\" with compute capability %d.%d\n\n", _ConvertSMVer2ArchName(p.major, p.minor), p.major, p.minor);
    return 0;
}

inline bool checkCudaCapabilities(int major, int minor) {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    bool enough = 100 * p.major + p.minor >= 100 * major + minor;
    if (enough) printf("  Device 0: <%16s >, Compute SM %d.%d detected\n", _ConvertSMVer2ArchName(p.major, p.minor), p.major, p.minor);
    else printf("  No GPU device was found that can support CUDA compute capability %d.%d.\n", major, minor);
    return enough;
}
