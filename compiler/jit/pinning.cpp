#include "compiler/jit/pinning.hpp"

#include <algorithm>

namespace kukri::jit {
namespace {

struct Candidate {
  /// Those that are likelier to change from launch to launch come first, and are the first to be left out.
  enum class Kind : std::uint8_t { Integer, FirstExtent, LaterExtent, Block };

  Kind kind;
  std::size_t position;  ///< Of the word, or the block's axis.
};
using Candidates = std::vector<Candidate>;

void collect(Type type, std::size_t word, Candidates& found) {
  using enum Candidate::Kind;
  if (type.is_integer() || type.is(Scalar::Bool)) {
    found.push_back({Integer, word});
  } else if (type.is(TypeKind::Array)) {
    for (int axis = 0; axis < type.rank(); ++axis)
      found.push_back({axis == 0 ? FirstExtent : LaterExtent, word + 1 + axis});
  } else if (type.is(TypeKind::Optional)) {
    collect(type.element(), word + 1, found);
  } else if (type.is(TypeKind::Tuple) || type.is(TypeKind::Composite)) {
    for (const Type member : type.members()) {
      collect(member, word, found);
      word += member.parts().size();
    }
  }
}

class Search {
 public:
  Search(Job job, const rt::Call& call) : job_(std::move(job)), call_(call) {
    collect(Type::tuple(job_.signature.parameters), 0, candidates_);
    for (std::size_t axis = 0; axis < job_.pins.block.size(); ++axis)
      candidates_.push_back({Candidate::Kind::Block, axis});
    std::ranges::sort(candidates_, {}, [](Candidate each) { return std::pair(each.kind, each.position); });
  }

  rt::Pins run() {
    // An integer is tried last: as a constant it may unroll a long loop, or hide an error in a branch.
    const auto integers =
        static_cast<std::size_t>(std::ranges::count(candidates_, Candidate::Kind::Integer, &Candidate::kind));
    const std::span<const Candidate> all = candidates_;
    set(all.subspan(integers), true);
    try {
      check(job_);
    } catch (const CompileError& error) {
      if (integers == 0 || !check::wants_constants(error)) throw;
      set(all.first(integers), true);
      check(job_);
      leave_out(all.first(integers));
    }
    leave_out(all.subspan(integers));
    return job_.pins;
  }

 private:
  void set(std::span<const Candidate> some, bool is_pinned) {
    for (const auto [kind, position] : some) {
      if (kind == Candidate::Kind::Block) {
        job_.pins.block[position] = is_pinned ? rt::extents_of(call_.launch.block)[position] : 0;
      } else if (is_pinned) {
        job_.pins.words[position] = call_.words[position];
      } else {
        job_.pins.words.erase(position);
      }
    }
  }

  void leave_out(std::span<const Candidate> some) {
    set(some, false);
    try {
      check(job_);
      return;
    } catch (const CompileError&) {
      set(some, true);
    }
    if (some.size() == 1) return;
    leave_out(some.first(some.size() / 2));
    leave_out(some.subspan(some.size() / 2));
  }

  Job job_;
  const rt::Call& call_;
  Candidates candidates_;
};

}  // namespace

rt::Pins pins_like(const rt::Pins& earlier, const rt::Call& call) {
  rt::Pins pins = earlier;
  for (auto& [position, value] : pins.words) value = call.words[position];
  for (std::size_t axis = 0; axis < pins.block.size(); ++axis) {
    if (pins.block[axis] != 0) pins.block[axis] = rt::extents_of(call.launch.block)[axis];
  }
  return pins;
}

rt::Pins find_pins(Job job, const rt::Call& call) {
  job.pins = {};
  return Search(std::move(job), call).run();
}

}  // namespace kukri::jit
