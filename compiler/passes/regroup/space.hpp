// A kernel as work that is done once at each point of a box, with no threads or blocks.
#pragma once

#include "compiler/analysis/premises.hpp"
#include "compiler/analysis/ranges.hpp"

namespace kukri::passes::regroup {

using analysis::Term;

/// As many as analysis::kAnyAsked has bits.
inline constexpr std::size_t kMostAxes = 8;
/// A set of axes has a bit for each.
inline bool has_axis(unsigned axes, std::size_t axis) { return (axes >> axis & 1U) != 0; }

/// Why something cannot be done, in the user's terms.
struct Obstacle {
  Span span;
  std::string reason;
};

struct Axis {
  ir::ValueId coordinate{};  ///< One of the body's parameters.
  Term low{}, high{};        ///< It stops short of `high`.
  std::string name;
  /// If it counts the launch's threads or blocks, how many there are. A loop that strides by as many extends the axis.
  std::optional<Term> period;
};

/// A sum of coordinates, each times a factor.
using Index = std::vector<std::pair<std::size_t, Term>>;

/// What one of the launch's x, y and z became. Each index counts only up to a multiple of its extent.
struct Origin {
  Index block, thread;
  bool is_sum = false;  ///< Both are `blockIdx * blockDim + threadIdx`.
};

struct Space {
  /// For the body: those of the kernel, and what is known of the axes.
  analysis::Assumptions assumptions() const;
  /// On the sample.
  std::int64_t extent(std::size_t axis) const;
  std::size_t add_axis(Term low, Term high, std::string name);

  /// It takes the kernel's parameters, and then a coordinate for each axis.
  ir::Function body;
  analysis::Assumptions given;
  analysis::Premises premises;
  std::vector<rt::WordLayout::Array> arrays;
  std::vector<Axis> axes;
  std::array<Origin, 3> origins;
  std::vector<Span> spread;  ///< The loops whose passes have become points.
  bool is_split = false;
};

/// The launch's threads, less those that the kernel's guards turn away. Empty if none are left, or too many.
std::optional<Space> space_of(const ir::Program& program, const analysis::Assumptions& assumptions,
                              const analysis::Premises& premises, const rt::WordLayout& layout);

/// Turns the body's opening guards into the bounds of its axes. Returns whether those are fit to be launched.
bool narrow_to_guards(const ir::Program& program, Space& space);

/// Makes each pass of the loop that does all the body's work a point of its own. That is right only if the points then
/// prove independent. It gives an obstacle with no reason if there is no loop to speak of.
std::optional<Obstacle> spread_loop(const ir::Program& program, Space& space);

/// Makes two axes of one whose coordinate the body divides, as in `i, j = t // n, t % n`. Returns whether there is one.
bool split_axis(const ir::Program& program, Space& space);

/// Keeps an element that a loop updates in a local variable. LLVM can do that for one point, but not for several.
void keep_elements_in_registers(const ir::Program& program, Space& space);

}  // namespace kukri::passes::regroup
