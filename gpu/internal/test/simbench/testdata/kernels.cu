// The kernels of kernels.go, as a textbook would have them. A slice's length is a last argument.

__global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void reduce(const float *in, float *sums) {
  __shared__ float part[256];
  unsigned i = threadIdx.x;
  part[i] = in[blockIdx.x * blockDim.x + i];
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    if (i < step) part[i] += part[i + step];
    __syncthreads();
  }
  if (i == 0) sums[blockIdx.x] = part[0];
}

__global__ void matmul(const float *a, const float *b, float *c, int n) {
  __shared__ float tileA[16][16], tileB[16][16];
  int tx = threadIdx.x, ty = threadIdx.y;
  int col = blockIdx.x * blockDim.x + tx, row = blockIdx.y * blockDim.y + ty;
  float sum = 0;
  for (int at = 0; at < n; at += 16) {
    tileA[ty][tx] = a[row * n + at + tx];
    tileB[ty][tx] = b[(at + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += tileA[ty][k] * tileB[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

__global__ void histogram(const unsigned char *data, int *bins, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&bins[data[i]], 1);
}

__global__ void blur(const unsigned char *in, unsigned char *out, int width, int height) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  int sum = 0, count = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      int x = col + dx, y = row + dy;
      if (x >= 0 && x < width && y >= 0 && y < height) {
        sum += in[y * width + x];
        count++;
      }
    }
  }
  out[row * width + col] = sum / count;
}

__global__ void transpose(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

__global__ void privateHistogram(const unsigned char *data, int *bins, int n) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[data[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void shuffleSum(const float *in, float *total) {
  float v = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int delta = 16; delta > 0; delta /= 2) v += __shfl_down_sync(0xffffffff, v, delta);
  if (threadIdx.x % 32 == 0) atomicAdd(total, v);
}

__global__ void gather(const int *index, const float *in, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[index[i]];
}

__global__ void compact(const unsigned char *in, int *out, int *count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (in[i] < 64) out[atomicAdd(count, 1)] = i;
}

__global__ void matmulRegisters(const float *a, const float *b, float *c, int n) {
  __shared__ float tileA[64][16], tileB[16][64];
  int x = threadIdx.x, y = threadIdx.y, top = 64 * blockIdx.y, left = 64 * blockIdx.x;
  float sums[4][4] = {}, column[4], row[4];
  for (int at = 0; at < n; at += 16) {
    for (int i = 0; i < 4; i++) {
      tileA[4 * y + i][x] = a[(top + 4 * y + i) * n + at + x];
      tileB[y][16 * i + x] = b[(at + y) * n + left + 16 * i + x];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++) {
      for (int i = 0; i < 4; i++) column[i] = tileA[4 * y + i][k], row[i] = tileB[k][4 * x + i];
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] += column[i] * row[j];
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(top + 4 * y + i) * n + left + 4 * x + j] = sums[i][j];
}
