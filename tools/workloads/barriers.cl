// The workloads that have barriers, in OpenCL C, for timing PoCL beside the CPU target.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define SPAN 256

kernel void matmul_tiled(global float* c, global const float* a, global const float* b, int inner, int cols) {
  local float tile_a[16][16], tile_b[16][16];
  int col = get_global_id(0), row = get_global_id(1), tx = get_local_id(0), ty = get_local_id(1);
  float total = 0;
  for (int start = 0; start < inner; start += 16) {
    tile_a[ty][tx] = a[row * inner + start + tx];
    tile_b[ty][tx] = b[(start + ty) * cols + col];
    SYNC;
    for (int k = 0; k < 16; k++) total += tile_a[ty][k] * tile_b[k][tx];
    SYNC;
  }
  c[row * cols + col] = total;
}

kernel void transpose(global float* out, global const float* a, int h, int w) {
  local float tile[32][33];
  int tx = get_local_id(0), ty = get_local_id(1), x0 = get_group_id(0) * 32, y0 = get_group_id(1) * 32;
  for (int j = 0; j < 32; j += 8) tile[ty + j][tx] = a[(y0 + ty + j) * w + x0 + tx];
  SYNC;
  for (int j = 0; j < 32; j += 8) out[(x0 + ty + j) * h + y0 + tx] = tile[tx][ty + j];
}

kernel void histogram(global uint* counts, global const uchar* data, int n) {
  local uint bins[256];
  int t = get_local_id(0);
  bins[t] = 0;
  SYNC;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&bins[data[i]], 1);
  SYNC;
  atomic_add(&counts[t], bins[t]);
}

kernel void warp_distance(global float* out, global const float* a, global const float* b, int length) {
  local float waves[3][SPAN + 1];
  int pair = get_group_id(0), i = get_local_id(0);
  for (int wave = 0; wave < 3; wave++) waves[wave][i + 1] = waves[wave][0] = INFINITY;
  SYNC;
  for (int diagonal = 0; diagonal < 2 * SPAN - 1; diagonal++) {
    int now = diagonal % 3, last = (diagonal + 2) % 3, before = (diagonal + 1) % 3, j = diagonal - i;
    if (0 <= j && j < SPAN) {
      float best = diagonal > 0 ? fmin(fmin(waves[last][i], waves[last][i + 1]), waves[before][i]) : 0;
      waves[now][i + 1] = fabs(a[pair * length + i] - b[pair * length + j]) + best;
    }
    SYNC;
  }
  if (i == 0) out[pair] = waves[(2 * SPAN - 2) % 3][SPAN];
}
