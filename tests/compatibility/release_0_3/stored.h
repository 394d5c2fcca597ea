/* The kernels of the library 'stored'. kukri wrote this file; do not edit it.
 *
 * Link stored.o and libkukri_runtime. A launcher queues its kernel and returns NULL, or an error to free.
 * Arrays are in device memory, and strides are in bytes. */
#ifndef KUKRI_KERNELS_stored_H
#define KUKRI_KERNELS_stored_H

#include <kukri/runtime.h>
#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const kukri_library kukri_kernels_stored_a47c995a750b;

/* block_sums(float64[::1], int32[::1], float64[:]) */
KUKRI_CHECKED static inline kukri_error* stored_block_sums(
    kukri_device* device, const kukri_launch* launch,
    double* sums,
    int64_t sums_extent0,
    int32_t* positives,
    int64_t positives_extent0,
    const double* x,
    int64_t x_extent0,
    int64_t x_stride0) {
  uint64_t kukri_words[7] = {0};
  memcpy(&kukri_words[0], &sums, sizeof sums);
  memcpy(&kukri_words[1], &sums_extent0, sizeof sums_extent0);
  memcpy(&kukri_words[2], &positives, sizeof positives);
  memcpy(&kukri_words[3], &positives_extent0, sizeof positives_extent0);
  memcpy(&kukri_words[4], &x, sizeof x);
  memcpy(&kukri_words[5], &x_extent0, sizeof x_extent0);
  memcpy(&kukri_words[6], &x_stride0, sizeof x_stride0);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 0, launch, kukri_words);
}

/* warps(int64[:, ::1], int64) */
KUKRI_CHECKED static inline kukri_error* stored_warps(
    kukri_device* device, const kukri_launch* launch,
    int64_t* out,
    int64_t out_extent0,
    int64_t out_extent1,
    int64_t scale) {
  uint64_t kukri_words[4] = {0};
  memcpy(&kukri_words[0], &out, sizeof out);
  memcpy(&kukri_words[1], &out_extent0, sizeof out_extent0);
  memcpy(&kukri_words[2], &out_extent1, sizeof out_extent1);
  memcpy(&kukri_words[3], &scale, sizeof scale);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 1, launch, kukri_words);
}

/* maths(float64[:, ::1], float64[::1]) */
KUKRI_CHECKED static inline kukri_error* stored_maths(
    kukri_device* device, const kukri_launch* launch,
    double* out,
    int64_t out_extent0,
    int64_t out_extent1,
    const double* x,
    int64_t x_extent0) {
  uint64_t kukri_words[5] = {0};
  memcpy(&kukri_words[0], &out, sizeof out);
  memcpy(&kukri_words[1], &out_extent0, sizeof out_extent0);
  memcpy(&kukri_words[2], &out_extent1, sizeof out_extent1);
  memcpy(&kukri_words[3], &x, sizeof x);
  memcpy(&kukri_words[4], &x_extent0, sizeof x_extent0);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 2, launch, kukri_words);
}

/* count(int32[::1], int32[::1], int64[::1]) */
KUKRI_CHECKED static inline kukri_error* stored_count(
    kukri_device* device, const kukri_launch* launch,
    int32_t* bins,
    int64_t bins_extent0,
    int32_t* lock,
    int64_t lock_extent0,
    int64_t* total,
    int64_t total_extent0) {
  uint64_t kukri_words[6] = {0};
  memcpy(&kukri_words[0], &bins, sizeof bins);
  memcpy(&kukri_words[1], &bins_extent0, sizeof bins_extent0);
  memcpy(&kukri_words[2], &lock, sizeof lock);
  memcpy(&kukri_words[3], &lock_extent0, sizeof lock_extent0);
  memcpy(&kukri_words[4], &total, sizeof total);
  memcpy(&kukri_words[5], &total_extent0, sizeof total_extent0);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 3, launch, kukri_words);
}

/* reverse(int64[::1]) */
KUKRI_CHECKED static inline kukri_error* stored_reverse(
    kukri_device* device, const kukri_launch* launch,
    int64_t* values,
    int64_t values_extent0) {
  uint64_t kukri_words[2] = {0};
  memcpy(&kukri_words[0], &values, sizeof values);
  memcpy(&kukri_words[1], &values_extent0, sizeof values_extent0);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 4, launch, kukri_words);
}

/* say(int64, uint64, float64) */
KUKRI_CHECKED static inline kukri_error* stored_say(
    kukri_device* device, const kukri_launch* launch,
    int64_t signed_,
    uint64_t unsigned_,
    double real) {
  uint64_t kukri_words[3] = {0};
  memcpy(&kukri_words[0], &signed_, sizeof signed_);
  memcpy(&kukri_words[1], &unsigned_, sizeof unsigned_);
  memcpy(&kukri_words[2], &real, sizeof real);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 5, launch, kukri_words);
}

/* pick(int64[::1], int64) */
KUKRI_CHECKED static inline kukri_error* stored_pick(
    kukri_device* device, const kukri_launch* launch,
    int64_t* out,
    int64_t out_extent0,
    int64_t index) {
  uint64_t kukri_words[3] = {0};
  memcpy(&kukri_words[0], &out, sizeof out);
  memcpy(&kukri_words[1], &out_extent0, sizeof out_extent0);
  memcpy(&kukri_words[2], &index, sizeof index);
  return kukri_library_launch(device, &kukri_kernels_stored_a47c995a750b, 6, launch, kukri_words);
}

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
#include <complex>
#include <kukri/runtime.hpp>

/* The same launchers, which here throw kukri::Error. */
namespace stored {

/* block_sums(float64[::1], int32[::1], float64[:]) */
#ifndef block_sums
inline void block_sums(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<double, 1> sums,
    kukri::DeviceSpan<int32_t, 1> positives,
    kukri::DeviceSpan<const double, 1, kukri::Order::Strided> x) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_block_sums(device.handle(), &kukri_shape, sums.data, sums.shape[0], positives.data, positives.shape[0], x.data, x.shape[0], x.strides[0]));
}
#endif

/* warps(int64[:, ::1], int64) */
#ifndef warps
inline void warps(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<int64_t, 2> out,
    int64_t scale) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_warps(device.handle(), &kukri_shape, out.data, out.shape[0], out.shape[1], scale));
}
#endif

/* maths(float64[:, ::1], float64[::1]) */
#ifndef maths
inline void maths(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<double, 2> out,
    kukri::DeviceSpan<const double, 1> x) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_maths(device.handle(), &kukri_shape, out.data, out.shape[0], out.shape[1], x.data, x.shape[0]));
}
#endif

/* count(int32[::1], int32[::1], int64[::1]) */
#ifndef count
inline void count(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<int32_t, 1> bins,
    kukri::DeviceSpan<int32_t, 1> lock,
    kukri::DeviceSpan<int64_t, 1> total) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_count(device.handle(), &kukri_shape, bins.data, bins.shape[0], lock.data, lock.shape[0], total.data, total.shape[0]));
}
#endif

/* reverse(int64[::1]) */
#ifndef reverse
inline void reverse(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<int64_t, 1> values) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_reverse(device.handle(), &kukri_shape, values.data, values.shape[0]));
}
#endif

/* say(int64, uint64, float64) */
#ifndef say
inline void say(
    const kukri::Device& device, const kukri::Launch& launch,
    int64_t signed_,
    uint64_t unsigned_,
    double real) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_say(device.handle(), &kukri_shape, signed_, unsigned_, real));
}
#endif

/* pick(int64[::1], int64) */
#ifndef pick
inline void pick(
    const kukri::Device& device, const kukri::Launch& launch,
    kukri::DeviceSpan<int64_t, 1> out,
    int64_t index) {
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::stored_pick(device.handle(), &kukri_shape, out.data, out.shape[0], index));
}
#endif

}  // namespace stored
#endif

#endif
