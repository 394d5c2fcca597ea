// Instances and small arrays are values, which a kernel copies where Python shares them. The two cannot be told apart
// while nothing changes them. So only a variable that is the sole holder of its value can be changed in place.
//
// A variable becomes a sole holder when it is assigned a fresh value. It stops being one when something that was read
// from it, and may still hold the value, is assigned elsewhere.
#pragma once

#include <set>
#include <utility>

#include "compiler/check/flow.hpp"

namespace kukri::check {

/// Whether values of this type are copied, and yet can be changed.
bool is_changeable(Type type);

class Sharing {
 public:
  /// What is read from its start to its end is no longer held by anything after that.
  class Extent {
   public:
    explicit Extent(Sharing& sharing) : sharing_(sharing), first_(sharing.mark()) {}
    Extent(const Extent&) = delete;
    Extent& operator=(const Extent&) = delete;
    ~Extent() { sharing_.forget(first_); }

   private:
    Sharing& sharing_;
    std::size_t first_;
  };

  /// While it lives, the code being checked is an expression or a statement, or the body of a function that one calls.
  class Within {
   public:
    enum Kind : std::uint8_t { Construct, Callee };

    Within(Sharing& sharing, Kind kind)
        : position_(kind == Callee ? sharing.first_visible_ : sharing.first_of_construct_),
          outer_(std::exchange(position_, kind == Callee ? sharing.first_of_construct_ : sharing.mark())) {}
    Within(const Within&) = delete;
    Within& operator=(const Within&) = delete;
    ~Within() { position_ = outer_; }

   private:
    std::size_t& position_;
    std::size_t outer_;
  };

  explicit Sharing(Flow& flow) : flow_(flow) {}

  /// A variable's value, as an expression gives it.
  Val read(Slot slot, Val value);
  std::size_t mark() const { return reads_.size(); }
  /// Forgets the reads since a mark that this result cannot hold.
  void forget(std::size_t first, const Val& result = {});
  /// The value goes into this variable.
  void assign(Slot slot, Val value, Span where);
  /// Whether the value is that of a variable which can be changed now.
  bool is_sole(const Val& value) const;
  /// While a callee uses such a variable as its own, the read that gave it does not count.
  void lend(Slot slot, bool is_lent);
  std::vector<Slot> sole_variables() const;

 private:
  struct Read {
    Slot slot;
    Type type;
    bool is_lent = false;
    bool is_current = true;  ///< The variable has not been assigned or changed since.
  };

  Flow& flow_;
  std::vector<Read> reads_;  // Of sole holders, by expressions whose values are still in use.
  // A callee can be given only what the construct that calls it has read.
  std::size_t first_of_construct_ = 0, first_visible_ = 0;
  std::set<Slot> ever_sole_;
};

}  // namespace kukri::check
