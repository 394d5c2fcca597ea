// The algorithms of patterns.py in plain CUDA C++: int indices, float literals, no hand tuning.
#define KERNEL extern "C" __global__ void
#define GX (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define GY (int)(blockIdx.y * blockDim.y + threadIdx.y)
#define SPAN 256

KERNEL focal_mean(float* out, const float* raster, int radius, int h, int w) {
  int x = GX, y = GY, count = 0;
  if (y < radius || y >= h - radius || x < radius || x >= w - radius) return;
  float total = 0;
  for (int row = y - radius; row <= y + radius; row++)
    for (int col = x - radius; col <= x + radius; col++) {
      float value = raster[row * w + col];
      if (!isnan(value)) total += value, count++;
    }
  out[y * w + x] = total / max(count, 1);
}

KERNEL scatter(float* canvas, const float* xs, const float* ys, const float* weights, int h, int w, int n) {
  int i = GX;
  if (i >= n) return;
  int col = (int)(xs[i] * w), row = (int)(ys[i] * h);
  if (0 <= row && row < h && 0 <= col && col < w) atomicAdd(&canvas[row * w + col], weights[i]);
}

KERNEL warp_distance(float* out, const float* a, const float* b, int length) {
  __shared__ float waves[3][SPAN + 1];
  int pair = blockIdx.x, i = threadIdx.x;
  for (int wave = 0; wave < 3; wave++) waves[wave][i + 1] = waves[wave][0] = __int_as_float(0x7f800000);
  __syncthreads();
  for (int diagonal = 0; diagonal < 2 * SPAN - 1; diagonal++) {
    int now = diagonal % 3, last = (diagonal + 2) % 3, before = (diagonal + 1) % 3, j = diagonal - i;
    if (0 <= j && j < SPAN) {
      float best = diagonal > 0 ? fminf(fminf(waves[last][i], waves[last][i + 1]), waves[before][i]) : 0;
      waves[now][i + 1] = fabsf(a[pair * length + i] - b[pair * length + j]) + best;
    }
    __syncthreads();
  }
  if (i == 0) out[pair] = waves[(2 * SPAN - 2) % 3][SPAN];
}

KERNEL neighbours(float* force, const float* position, const int* lists, const int* counts, int n) {
  int i = GX;
  if (i >= n) return;
  float total[3] = {0, 0, 0}, apart[3];
  for (int k = 0; k < counts[i]; k++) {
    int j = lists[k * n + i];
    float d2 = 0.1f;
    for (int axis = 0; axis < 3; axis++) {
      apart[axis] = position[3 * j + axis] - position[3 * i + axis];
      d2 += apart[axis] * apart[axis];
    }
    float inverse = 1 / d2;
    for (int axis = 0; axis < 3; axis++) total[axis] += apart[axis] * inverse * inverse;
  }
  for (int axis = 0; axis < 3; axis++) force[3 * i + axis] = total[axis];
}

KERNEL monte_carlo(float* out, int steps, int n) {
  int i = GX;
  if (i >= n) return;
  unsigned state = i * 2654435761u;
  float price = 1, total = 0;
  for (int step = 0; step < steps; step++) {
    state = state * 1664525u + 1013904223u;
    price *= expf(0.02f * ((state >> 8) * (1.0f / 16777216) - 0.5f));
    total += price;
  }
  out[i] = fmaxf(total / steps - 1, 0);
}

KERNEL bisect(double* out, const double* target, const double* tolerance, int n) {
  int i = GX;
  if (i >= n) return;
  double low = 0, high = 1 + target[i];
  while (high - low > tolerance[i]) {
    double middle = 0.5 * (low + high);
    if (middle * middle * middle + middle > target[i]) high = middle;
    else low = middle;
  }
  out[i] = low;
}

KERNEL grey(unsigned char* out, const unsigned char* image, int h, int w) {
  int x = GX, y = GY;
  if (y >= h || x >= w) return;
  const unsigned char* pixel = image + 3 * (y * w + x);
  out[y * w + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
}

KERNEL search(int* out, const int* table, const int* keys, int size, int n) {
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) {
    int low = 0, high = size;
    while (low < high) {
      int middle = (low + high) / 2;
      if (table[middle] < keys[i]) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
}
