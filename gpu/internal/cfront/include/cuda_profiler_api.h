#pragma once
extern "C" {
cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
}
