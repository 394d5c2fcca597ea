// A variant for large launches is tailored to a sample of them. The launcher tests its premises, such as that no index
// can leave its array, and works out its own shape if its threads are regrouped.
#pragma once

#include <cstdint>
#include <kukri/launch.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kukri::rt {

/// The launch that guides the compiler. It decides which premises a variant has, and never a result.
struct Sample {
  enum class Kind : std::uint8_t {
    Real,
    Wary,  ///< Other launches have broken premises, so little is to be made of its exact sizes.
    // For code that is compiled ahead of time. They have words, and the compiler picks a launch for those.
    ShortRows,  ///< The arrays with the most axes have rows of three, as points and colours do.
    LongRows,
    AsLaunched,  ///< Only for proving indices.
  };

  bool is_made_up() const { return kind >= Kind::ShortRows; }

  Kind kind = Kind::Real;
  Launch launch;
  std::vector<std::uint64_t> words;
  int processors = 132;
  bool copies_arrays = false;  ///< Some are the host's, so it pays to know which need not be copied in.
};

/// One step of arithmetic on a launch's integers.
struct Formula {
  enum class Kind : std::uint8_t {
    Constant,  ///< `left`
    Word,      ///< The word at `left`, which has `right` bits and a sign.
    Block,     ///< The extent along the axis `left`.
    Grid,
    // Of two earlier formulas.
    Add,
    Sub,
    Mul,
    Divide,  ///< Rounding down, by a positive number.
    Min,
    Max,
  };

  bool is_leaf() const { return kind <= Kind::Grid; }
  auto operator<=>(const Formula&) const = default;

  Kind kind = Kind::Constant;
  std::int64_t left = 0, right = 0;
};

/// A formula has no value beyond this, either way.
inline constexpr std::int64_t kLargestFormula = std::int64_t{1} << 62;
std::optional<std::int64_t> read_leaf(const Formula& leaf, const Launch& launch, std::span<const std::uint64_t> words);
std::optional<std::int64_t> calculate(Formula::Kind kind, std::int64_t left, std::int64_t right);

/// One formula is at most another.
struct Premise {
  std::size_t low = 0, high = 0;

  auto operator<=>(const Premise&) const = default;
};

struct Tailoring {
  bool regroups() const { return threads > 0; }
  /// Whether every formula has a value, and every premise is true.
  bool holds_for(const Launch& launch, std::span<const std::uint64_t> given) const;
  /// For a launch that it holds for: appends the kernel's further words, and gives the shape that it runs in.
  Launch regroup(const Launch& launch, std::vector<std::uint64_t>& given) const;

  std::vector<Formula> formulas;
  std::vector<Premise> premises;
  std::int64_t threads = 0;  ///< In each block, if the threads are regrouped.
  std::size_t blocks = 0;    ///< A formula, like each of the words.
  std::vector<std::size_t> words;
};

/// What KUKRI_REGROUP asks for.
struct RegroupPolicy {
  enum class Mode : std::uint8_t { Default, Off, Always, Candidate, Random };

  /// Throws if the setting makes no sense.
  static RegroupPolicy read();
  /// Whether a launch of any size counts as large.
  bool is_forced() const { return mode > Mode::Off; }

  Mode mode = Mode::Default;
  unsigned number = 0;
};

}  // namespace kukri::rt
