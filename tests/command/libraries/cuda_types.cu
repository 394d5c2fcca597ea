// CUDA's own types, as launch shapes, numbers and fields.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <kukri/kukri.hpp>

struct Body {
  float3 place;
  __half charge;
};

int main() {
  const auto source = kukri::Module::from_source(R"(
from dataclasses import dataclass
from kukri import cuda, float16, float32

@dataclass
class Body:
    place: float32[3]
    charge: float16

def k(out, body, scale):
    out[cuda.threadIdx.y] = body.place[2] * body.charge * scale
)");
  std::vector<__half> out(2);
  source.kernel("k").launch(kukri::Device(), {.grid = dim3(1), .block = dim3(1, 2)},
                            {out, Body{{1, 2, 3}, __float2half(0.5F)}, __float2bfloat16(4)});
  return __half2float(out[1]) == 6 ? 0 : 1;
}
