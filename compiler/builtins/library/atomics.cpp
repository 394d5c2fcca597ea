// Atomic operations on an array's element. Each gives the old value, and orders no other access.
#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"

namespace kukri::builtins {
namespace {

using ir::Atomic;
using ir::Op;

/// The operation for each family of element types that has it.
struct Variants {
  std::optional<Atomic> on_signed, on_unsigned, on_float;

  std::optional<Atomic> pick(Scalar type) const {
    return is_signed(type) ? on_signed : is_unsigned(type) ? on_unsigned : on_float;
  }
  bool adds() const { return on_float == Atomic::Add || on_float == Atomic::Sub; }
  bool takes(Type element) const {
    if (element.is_complex()) return adds();
    const bool is_wide = element.item_size() >= 4 || (element.is_float() ? adds() : on_signed.has_value());
    return (element.is_integer() || element.is_float()) && is_wide && pick(element.scalar());
  }
  std::string needs() const {
    if (!on_signed) return "an aligned array of uint32 or uint64";
    return std::string("an aligned array of integers") + (adds()     ? ", floats or complex numbers"
                                                          : on_float ? ", float32 or float64"
                                                                     : "");
  }
};

Type element_for(const Context& c, Type array, const Variants& variants) {
  const Type element = array.is(TypeKind::Array) ? array.element() : Type();
  require(variants.takes(element) && array.aligned(), variants.needs());
  require_writable(c, array);
  return element;
}

/// Numba truncates a float that is an atomic's index, and histograms rely on it.
Val truncated(Context& c, const Val& index) {
  if (!index.type.is(TypeKind::Tuple)) return index.type.is_float() ? convert(c, index, Scalar::Int64) : index;
  Vals members = members_of(index);
  for (Val& member : members) member = truncated(c, member);
  return tuple_of(members);
}

Emit update(Variants variants) {
  return [variants](Context& c, const Vals& a) {
    const Val array = operand_of(c, a[0]);
    const Type element = element_for(c, array.type, variants);
    const ir::ValueId address = element_address(c, array, truncated(c, a[1]));
    const auto operation = static_cast<int>(variants.pick(element.scalar()).value_or(Atomic::Add));
    // The halves of a complex number are updated one after the other.
    Val old = convert(c, a[2], element);
    for (std::int64_t i = 0; i < std::ssize(old.parts); ++i)
      old.parts[i] =
          c.b.op(Op::Atomic, {c.b.offset(address, c.b.i64(i), element.alignment()), old.parts[i]}, operation);
    return old;
  };
}

Val compare_and_swap(Context& c, const Val& given, const Val& index, const Val& expected, const Val& wanted) {
  const Val array = operand_of(c, given);
  const Type element = element_for(c, array.type, {Atomic::Exchange, Atomic::Exchange, {}});
  if (index.is_none()) check_not_empty(c, array);
  const ir::ValueId address = index.is_none() ? array.id() : element_address(c, array, truncated(c, index));
  return {element,
          {c.b.op(Op::CompareSwap, {address, convert(c, expected, element).id(), convert(c, wanted, element).id()})}};
}

}  // namespace

void add_atomic_entries(Table& table) {
  const auto add = [&table](const std::string& name, const char* doc, Variants variants) {
    table.add("cuda.atomic." + name, "(ary, idx, val)", doc, update(variants));
  };
  add("add", "Adds.", {Atomic::Add, Atomic::Add, Atomic::Add});
  add("sub", "Subtracts.", {Atomic::Sub, Atomic::Sub, Atomic::Sub});
  add("max", "Keeps the greater; the element stays if either is a NaN.", {Atomic::SMax, Atomic::UMax, Atomic::FMax});
  add("min", "Keeps the lesser; the element stays if either is a NaN.", {Atomic::SMin, Atomic::UMin, Atomic::FMin});
  add("nanmax", "Keeps the greater, and a number over a NaN.", {Atomic::SMax, Atomic::UMax, Atomic::NanMax});
  add("nanmin", "Keeps the lesser, and a number over a NaN.", {Atomic::SMin, Atomic::UMin, Atomic::NanMin});
  add("and_", "Bitwise and.", {Atomic::And, Atomic::And, {}});
  add("or_", "Bitwise or.", {Atomic::Or, Atomic::Or, {}});
  add("xor", "Bitwise exclusive or.", {Atomic::Xor, Atomic::Xor, {}});
  add("exch", "Replaces.", {Atomic::Exchange, Atomic::Exchange, Atomic::Exchange});
  add("inc", "Adds 1, or goes to 0 from `val` and above.", {{}, Atomic::Increment, {}});
  add("dec", "Subtracts 1, or goes to `val` from 0 and from above `val`.", {{}, Atomic::Decrement, {}});
  table.add("cuda.fp16.atomicAdd", "(address, val)", "Adds to the float16 behind a pointer, or to an array's first.",
            [](Context& c, const Vals& a) {
              const Type memory = a[0].type;
              const bool is_aligned = memory.is(TypeKind::Pointer) || (memory.is(TypeKind::Array) && memory.aligned());
              require(is_aligned && memory.element().is(Scalar::Float16), "the address of a float16, and a number");
              require_writable(c, memory);
              check_not_empty(c, a[0]);
              const ir::ValueId addend = convert_id(c, a[1], Scalar::Float16);
              return Val{Scalar::Float16, {c.b.op(Op::Atomic, {a[0].id(), addend}, static_cast<int>(Atomic::Add))}};
            });
  table.add("cuda.atomic.cas", "(ary, idx, old, val)", "Stores `val` if the element equals `old`.",
            [](Context& c, const Vals& a) { return compare_and_swap(c, a[0], a[1], a[2], a[3]); });
  table.add("cuda.atomic.compare_and_swap", "(ary, old, val)", "The same, on the array's first element.",
            [](Context& c, const Vals& a) { return compare_and_swap(c, a[0], Val(), a[1], a[2]); });
}

}  // namespace kukri::builtins
