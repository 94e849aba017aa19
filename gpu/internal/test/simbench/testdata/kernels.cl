// The five standard workloads for Oclgrind. Its launches fit the data exactly.

kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

kernel void reduce(global const float *in, global float *sums) {
  local float part[256];
  int i = get_local_id(0);
  part[i] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    if (i < step) part[i] += part[i + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i == 0) sums[get_group_id(0)] = part[0];
}

kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
  local float tileA[16][16], tileB[16][16];
  int tx = get_local_id(0), ty = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int at = 0; at < n; at += 16) {
    tileA[ty][tx] = a[y * n + at + tx];
    tileB[ty][tx] = b[(at + ty) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += tileA[ty][k] * tileB[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[y * n + x] = sum;
}

kernel void histogram(global const uchar *data, global int *bins) {
  atomic_add(&bins[data[get_global_id(0)]], 1);
}

kernel void blur(global const uchar *in, global uchar *out, int width, int height) {
  int px = get_global_id(0), py = get_global_id(1), sum = 0, count = 0;
  if (px >= width || py >= height) return;
  for (int y = py - 1; y <= py + 1; y++)
    for (int x = px - 1; x <= px + 1; x++)
      if (x >= 0 && x < width && y >= 0 && y < height) {
        sum += in[y * width + x];
        count++;
      }
  out[py * width + px] = sum / count;
}
