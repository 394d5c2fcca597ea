// Stands for an engine that calls a row function from a kernel of its own, in both ABIs.
#include <cstdint>
#include <cstdio>

template <class T>
struct Nullable {
  T value;
  bool valid;
};
struct Text {
  const char* data;
  std::int64_t size;
};
struct Row {
  Nullable<std::int32_t> n;
  Nullable<Text> name;
};

extern "C" __device__ Nullable<double> in_c(Row row, double scale);
extern "C" __device__ int in_numba(Nullable<double>* result, std::int32_t n, bool has_n, const char* name,
                                   std::int64_t size, bool has_name, double scale);

__constant__ char kept[] = "né";

// The strings lie in constant memory and in shared memory, and reach the function through generic pointers.
__global__ void run(double* out) {
  __shared__ char shared[4];
  const int i = threadIdx.x;
  shared[i] = "abcd"[i];
  __syncthreads();
  const Row row = {{i, i != 2}, {i == 1 ? Text{kept, 3} : Text{shared, i + 1}, true}};
  const Nullable<double> first = in_c(row, 0.5);
  Nullable<double> second;
  const int status = in_numba(&second, row.n.value, row.n.valid, row.name.value.data, row.name.value.size, true, 0.5);
  out[i] = first.valid ? first.value : -1;
  out[4 + i] = status != 0 ? -2 : second.valid ? second.value : -1;
}

int main() {
  double* out = nullptr;
  if (cudaMallocManaged(&out, 8 * sizeof(double)) != cudaSuccess) return 1;
  run<<<1, 4>>>(out);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;
  for (int i = 0; i < 8; ++i) std::printf("%g\n", out[i]);
}
