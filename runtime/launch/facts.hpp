// What is true of a launch, and may be compiled into a variant of its kernel. No fact can change a result.
#pragma once

#include <array>
#include <cstdint>
#include <kukri/launch.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/launch/tailoring.hpp"
#include "runtime/types/type.hpp"

namespace kukri::rt {

/// The largest value that counts as modest. The sum of two such values still fits 32 bits.
inline constexpr std::int64_t kModest = (std::int64_t{1} << 30) - 1;
/// Facts are kept about this many of a launch's first words.
inline constexpr std::size_t kTrackedWords = 64;

using Extents = std::array<std::int64_t, 3>;
inline Extents extents_of(const Dim3& dim) { return {dim.x, dim.y, dim.z}; }

/// With nothing set, these are the general variant's.
struct Facts {
  enum Flag : std::uint8_t {
    kDisjoint = 1,         ///< No array that the kernel writes overlaps another argument, or itself.
    kAligned = 2,          ///< Every array starts at a multiple of 16 bytes.
    kUnder2GiB = 4,        ///< Every array spans fewer bytes than that, and its extents are modest.
    kUnder8GiB = 8,        ///< Likewise.
    kSameOrDisjoint = 16,  ///< As kDisjoint, but for arguments that start at one address.
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }
  /// Whether a variant compiled for these facts may run a launch that has those, and these words.
  bool hold_for(const Facts& launch, std::span<const std::uint64_t> words) const;
  /// Keeps only what is also true of the other.
  void meet(const Facts& other);
  bool operator==(const Facts&) const = default;

  unsigned flags = 0;
  std::uint64_t modest = 0;      ///< A bit for each integer word that is from 0 to kModest.
  std::optional<Extents> block;  ///< Known only if the grid's threads along each axis are modest.

  // Only for a hot variant.
  std::optional<Extents> grid;
  std::uint64_t fixed = 0;  ///< A bit for each word that has the value below.
  std::vector<std::uint64_t> values;

  // Only for a tailored variant.
  std::shared_ptr<const Sample> sample;
  int candidate = 0;     ///< Which of the ways to regroup its threads, from the most promising on.
  bool has_won = false;  ///< That one has been timed against the rest.

  bool is_recalled = false;  ///< They are from an earlier run.
};

/// Where a signature's arrays and integers are among its words.
class WordLayout {
 public:
  struct Array {
    std::size_t word = 0;  ///< Of its address. The extents follow, and then any strides.
    std::size_t rank = 0;
    bool strided = false;
    std::int64_t item_size = 0;
    bool is_fortran = false;
  };

  WordLayout() = default;
  explicit WordLayout(std::span<const Type> signature);

  const std::vector<Array>& arrays() const { return arrays_; }
  /// The addresses from an array's lowest byte to past its highest.
  static std::pair<std::uint64_t, std::uint64_t> bytes_of(const Array& array, std::span<const std::uint64_t> words);
  /// Whether some address belongs to no array, so that nothing is known of what it reaches.
  bool has_bare_pointers() const { return has_bare_pointers_; }
  /// Bits for the tracked words that hold extents and strides, and for those that hold any integer.
  std::uint64_t shapes() const { return shapes_; }
  std::uint64_t integers() const { return integers_; }

  /// `written` says, for each word, whether the kernel can write through it.
  Facts facts_of(const Launch& launch, std::span<const std::uint64_t> words, const std::vector<bool>& written) const;
  /// Whether it has the threads or the elements to be worth a tailored variant.
  bool is_large(const Launch& launch, std::span<const std::uint64_t> words) const;
  /// What the compiler needs of a launch's words: its integers, and each address's alignment and equals.
  std::vector<std::uint64_t> outline_of(std::span<const std::uint64_t> words) const;
  /// The facts that a kernel can cheaply test for itself, if there are any.
  std::optional<Facts> testable_facts() const;
  /// What is tailored ahead of time, in the order in which launches try it.
  std::vector<Facts> stock_facts() const;

  /// For storing it.
  auto fields() { return std::tie(parts_, arrays_, has_bare_pointers_, shapes_, integers_); }

 private:
  void add(Type type);
  std::shared_ptr<const Sample> made_up_sample(Sample::Kind kind) const;

  std::vector<Repr> parts_;
  std::vector<Array> arrays_;
  bool has_bare_pointers_ = false;
  std::uint64_t shapes_ = 0, integers_ = 0;
};

inline std::uint64_t word_bit(std::size_t word) { return word < kTrackedWords ? std::uint64_t{1} << word : 0; }

}  // namespace kukri::rt
