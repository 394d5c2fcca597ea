#include "runtime/launch/arguments.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/support/fail.hpp"
#include "runtime/types/times.hpp"
#include "runtime/types/type_limits.hpp"

namespace kukri::rt {
namespace {

/// Reads values from one list of words and writes them, converted, to another.
class Repacker {
 public:
  /// It keeps its storage from one launch to the next.
  void start(std::span<const std::uint64_t> words) {
    in_ = words;
    next_ = 0;
    moved_to_.resize(words.size());
    out_.clear();
  }

  void convert(Type from, Type to) {
    if (from == to || to.is(TypeKind::Record) || to.is(Form::Declared)) {
      copy(from.parts().size());
    } else if (to.is(TypeKind::Optional)) {
      const bool present = !from.is(TypeKind::None);
      out_.push_back(present ? 1 : 0);
      present ? convert(from, to.element()) : out_.resize(out_.size() + to.element().parts().size());
    } else if (from.is(TypeKind::Enum)) {
      convert(from.element(), to);
    } else if (from.is_number()) {
      convert_number(from.scalar(), to.scalar());
    } else if (from.is_time()) {
      out_.push_back(convert_time(static_cast<std::int64_t>(in_[next_++]), from, to));
    } else if (from.is(TypeKind::Array)) {
      convert_array(from, to);
    } else {
      for (std::size_t i = 0; i < from.members().size(); ++i) convert(from.members()[i], to.members()[i]);
    }
  }

  std::size_t moved_to(std::size_t word) const { return moved_to_[word]; }
  void finish(std::vector<std::uint64_t>& words) { words.swap(out_); }

 private:
  void copy(std::size_t count) {
    for (; count > 0; --count, ++next_) {
      moved_to_[next_] = out_.size();
      out_.push_back(in_[next_]);
    }
  }

  void convert_number(Scalar from, Scalar to) {
    Number number{from, {in_[next_++], 0}};
    if (is_complex(from)) number.bits[1] = in_[next_++];
    number = number.to(to);
    out_.insert(out_.end(), number.bits.begin(), number.bits.begin() + (is_complex(to) ? 2 : 1));
  }

  void convert_array(Type from, Type to) {
    const auto extents = in_.subspan(next_ + 1, from.rank());
    copy(from.parts().size());
    if (from.layout() == to.layout()) return;
    const std::size_t first = out_.size();
    out_.resize(first + extents.size());
    std::uint64_t stride = from.element().item_size();
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const std::size_t axis = from.layout() == Layout::F ? i : extents.size() - 1 - i;
      out_[first + axis] = stride;
      stride *= std::max<std::uint64_t>(extents[axis], 1);
    }
  }

  std::span<const std::uint64_t> in_;
  std::size_t next_ = 0;
  std::vector<std::size_t> moved_to_;
  std::vector<std::uint64_t> out_;
};

/// Interning a type takes a lock, so the commonest are looked up here.
struct PlainTypes {
  static constexpr std::size_t kRanks = 5;

  static const PlainTypes& of(Scalar scalar) {
    static const std::array<PlainTypes, kScalarCount> all = [] {
      std::array<PlainTypes, kScalarCount> made;
      for (int i = 0; i < kScalarCount; ++i) made[i].fill(static_cast<Scalar>(i));
      return made;
    }();
    return all[static_cast<int>(scalar)];
  }

  void fill(Scalar scalar) {
    number = scalar;
    bytes = scalar == Scalar::Bool || is_complex(scalar) ? 0 : byte_size(scalar);
    for (std::size_t rank = 0; rank < kRanks; ++rank) {
      for (const bool readonly : {false, true})
        arrays[rank][readonly ? 1 : 0] = Type::array(scalar, static_cast<int>(rank), Layout::C, readonly);
    }
  }

  Type number;
  int bytes = 0;  ///< Or 0, if it has no short cut.
  Type arrays[kRanks][2];
};

}  // namespace

bool Arguments::add_plain_number(Scalar type, const void* bytes) {
  const PlainTypes& plain = PlainTypes::of(type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, plain.bytes);
  types.push_back(plain.number);
  words.push_back(bits);
  return plain.bytes != 0;
}

bool Arguments::add_plain_array(Scalar element, const void* data, std::span<const std::int64_t> shape, bool readonly) {
  const PlainTypes& plain = PlainTypes::of(element);
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  if (plain.bytes == 0 || shape.size() >= PlainTypes::kRanks || (address & (plain.bytes - 1)) != 0) return false;
  types.push_back(plain.arrays[shape.size()][readonly ? 1 : 0]);
  words.push_back(address);
  std::int64_t bytes = plain.bytes;
  for (const std::int64_t extent : shape) {
    if (extent <= 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return false;
    words.push_back(extent);
  }
  return true;
}

void Arguments::add_packed(Type record, const void* bytes) {
  if (record.item_size() > limits::kPackedBytes) {
    fail(ErrorKind::Value,
         "a struct of {} bytes is past the limit of {} for one that is passed by value; pass an array of one",
         record.item_size(), limits::kPackedBytes);
  }
  const std::size_t first = words.size();
  words.resize(first + types.emplace_back(Type::packed(record)).parts().size());
  std::memcpy(&words[first], bytes, record.item_size());
}

void Arguments::add_pointer(Type element, const void* address) {
  types.push_back(Type::pointer(element));
  words.push_back(reinterpret_cast<std::uintptr_t>(address));
}

void Arguments::clear() {
  types.clear();
  words.clear();
  host_arrays.clear();
  watched.clear();
}

void Arguments::add(Number number) {
  types.emplace_back(number.type);
  words.push_back(number.bits[0]);
  if (is_complex(number.type)) words.push_back(number.bits[1]);
}

void Arguments::add_device_array(const ArrayRef& array) {
  types.push_back(array.type());
  words.push_back(reinterpret_cast<std::uintptr_t>(array.data));
  for (const std::int64_t extent : array.shape) words.push_back(extent);
  if (!array.strides.empty() && types.back().layout() == Layout::Any)
    words.insert(words.end(), array.strides.begin(), array.strides.end());
}

void Arguments::add_host_array(const ArrayView& view) {
  host_arrays.push_back({view, words.size()});
  add_device_array(view);
}

void Arguments::group(std::size_t count) {
  static const Type tuple = Type::tuple({});
  group(count, tuple);
}

void Arguments::group(std::size_t count, Type model) {
  const Type whole = model.with_members({types.end() - static_cast<std::ptrdiff_t>(count), types.end()});
  types.resize(types.size() - count);
  types.push_back(whole);
}

void Arguments::convert_to(std::span<const Type> signature) {
  thread_local Repacker repacker;
  repacker.start(words);
  for (std::size_t i = 0; i < types.size(); ++i) repacker.convert(types[i], signature[i]);
  for (HostArray& array : host_arrays) array.word = repacker.moved_to(array.word);
  for (std::size_t& word : watched) word = repacker.moved_to(word);
  repacker.finish(words);
  types.assign(signature.begin(), signature.end());
}

}  // namespace kukri::rt
