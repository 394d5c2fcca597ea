// Holds runtime/cuda/driver_api.hpp against the real cuda.h, where the build has found one.
#include "runtime/cuda/driver_api.hpp"

#include <gtest/gtest.h>

#if __has_include(<cuda.h>)
#include <cuda.h>

// The newer form of this one is the same, and older drivers lack it.
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
// Every driver has this one. CUDA 13's header declares it only for the driver's own use, as here.
#undef cuStreamGetCaptureInfo_v2
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                              const CUgraphNode**, size_t*);

namespace kukri::rt::cuda {
namespace {

/// The type with each enum in it as an int.
template <class T>
struct Plain {
  using Type =
      std::conditional_t<std::is_enum_v<T> && sizeof(std::conditional_t<std::is_enum_v<T>, T, char>) == sizeof(int),
                         int, T>;
};
template <class T>
struct Plain<T*> {
  using Type = typename Plain<T>::Type*;
};
template <class Returned, class... Parameters>
struct Plain<Returned(Parameters...)> {
  using Type = typename Plain<Returned>::Type(typename Plain<Parameters>::Type...);
};

TEST(DriverApi, AgreesWithTheHeader) {
#define KUKRI_COMPARE(name, theirs, value) EXPECT_EQ(name, static_cast<int>(theirs));
  KUKRI_CUDA_CONSTANTS(KUKRI_COMPARE)
#undef KUKRI_COMPARE
  // Where cuda.h turns a name into a newer symbol, the older one, which we would look up, may take other types.
#define KUKRI_EXPANDED(name) #name
#define KUKRI_COMPARE(name, ...)             \
  EXPECT_STREQ(#name, KUKRI_EXPANDED(name)); \
  EXPECT_TRUE((std::is_same_v<Plain<decltype(::name)>::Type, Result(__VA_ARGS__)>)) << #name;
  KUKRI_CUDA_FUNCTIONS(KUKRI_COMPARE)
  KUKRI_CUDA_NEWER_FUNCTIONS(KUKRI_COMPARE)
#undef KUKRI_COMPARE
}

}  // namespace
}  // namespace kukri::rt::cuda
#else
TEST(DriverApi, AgreesWithTheHeader) { GTEST_SKIP() << "cuda.h was not found"; }
#endif
