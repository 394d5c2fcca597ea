#include "runtime/arrays/dlpack.hpp"

#include "runtime/support/fail.hpp"

namespace kukri::rt::dlpack {
namespace {

std::uint8_t code_of(Scalar scalar) {
  if (is_integer(scalar)) return is_signed(scalar) ? kDLInt : kDLUInt;
  if (is_float(scalar)) return scalar == Scalar::BFloat16 ? kDLBfloat : kDLFloat;
  return is_complex(scalar) ? kDLComplex : kDLBool;
}

}  // namespace

DLDataType dtype_of(Scalar scalar) { return {code_of(scalar), static_cast<std::uint8_t>(8 * byte_size(scalar)), 1}; }

Scalar scalar_of(DLDataType dtype) {
  for (int i = 0; i < kScalarCount; ++i) {
    const auto scalar = static_cast<Scalar>(i);
    if (code_of(scalar) == dtype.code && dtype_of(scalar).bits == dtype.bits && dtype.lanes == 1) return scalar;
  }
  fail(ErrorKind::Type, "a kernel has no type for DLPack's code {} with {} bits and {} lanes", dtype.code, dtype.bits,
       dtype.lanes);
}

ArrayRef array_of(const DLTensor& tensor, Axes& byte_strides) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank)
    fail(ErrorKind::Value, "an array cannot have {} dimensions", tensor.ndim);
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail(ErrorKind::Value, "'shape' cannot be NULL");
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  ArrayRef array{static_cast<std::byte*>(tensor.data), scalar_of(tensor.dtype), {tensor.shape, rank}};
  if (array.data != nullptr) array.data += tensor.byte_offset;
  if (tensor.strides != nullptr) array.strides = {byte_strides.data(), rank};
  array.validate();
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis) {
    if (__builtin_mul_overflow(tensor.strides[axis], tensor.dtype.bits / 8, &byte_strides[axis]))
      fail(ErrorKind::Value, "the tensor's stride {} is too large", tensor.strides[axis]);
  }
  return array;
}

}  // namespace kukri::rt::dlpack
