// cuda's functions for bits and single instructions, and its loads and stores with cache hints.
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ir::CacheHint;
using ir::Op;

Val integer_operand(Context& c, const Val& value) {
  const Val x = whole_operand(c, value);
  return convert(c, x, x.type.is(Scalar::Bool) ? Scalar::Int8 : x.type.scalar());
}

Val find_first_set(Context& c, const Vals& a) {
  const Val x = integer_operand(c, a[0]);
  const Val below = convert(c, apply(c, Op::TrailingZeros, {x}), Scalar::UInt32);
  const ir::ValueId position = c.b.op(Op::Add, {below.id(), c.b.i32(1)});
  return {Scalar::UInt32, {c.b.select(truth(c, x), position, c.b.i32(0))}};
}

Val fused_multiply_add(Context& c, const Vals& a) {
  const Vals x = settle_weak(c, a);
  const bool all_half =
      x[0].type.is_number() && is_half(x[0].type.scalar()) && x[1].type == x[0].type && x[2].type == x[0].type;
  return apply(c, Op::Fma,
               all_half ? x : convert_to_one_of(c, x, {Scalar::Float32, Scalar::Float64}, "three real numbers"));
}

Val select_without_branch(Context& c, const Vals& a) {
  const ir::ValueId condition = truth(c, a[0]);
  const Val yes = number_operand(c, a[1]);
  const Val no = number_operand(c, a[2]);
  const Type type = merge(yes.type, no.type).value_or(yes.type);
  const Val chosen = convert(c, yes, type);
  return select(c, condition, chosen, convert(c, no, type));
}

ir::ValueId hinted_address(Context& c, const Val& memory, const Val& index) {
  const bool is_pointer = memory.type.is(TypeKind::Pointer);
  const Type element = is_pointer || memory.type.is(TypeKind::Array) ? memory.type.element() : Type();
  require((element.is_integer() || element.is_float()) && (is_pointer || memory.type.aligned()),
          "a pointer to integers or floats, or an aligned array of them");
  if (!is_pointer) {
    const bool is_tuple = index.type.is(TypeKind::Tuple);
    if ((is_tuple ? std::ssize(index.type.members()) : 1) != memory.type.rank()) {
      c.error(Code::Index, "a cache hint is for one element of {}. Expected {} indices, got {}", memory.type.str(),
              memory.type.rank(), is_tuple ? std::to_string(index.type.members().size()) : "a scalar")
          .raise();
    }
    return element_address(c, memory, index);
  }
  return c.b.offset(memory.id(), convert_id(c, whole_operand(c, index), Scalar::Int64), element.item_size());
}

void add_cache_hint_entries(Table& table) {
  static constexpr std::tuple<CacheHint, bool, bool, const char*> kHints[] = {
      {CacheHint::All, true, false, "at every level"},
      {CacheHint::Global, true, true, "in L2 and not in L1"},
      {CacheHint::Streaming, true, true, "as data that is used once"},
      {CacheHint::LastUse, true, false, "as data that is not needed again"},
      {CacheHint::FetchAgain, true, false, "nowhere: it is fetched every time"},
      {CacheHint::WriteBack, false, true, "and written back later"},
      {CacheHint::Through, false, true, "and written through to system memory"}};
  for (const auto& [hint, loads, stores, how] : kHints) {
    const int code = static_cast<int>(hint);
    if (loads) {
      table.add(fmt::format("cuda.ld{}", ir::kCacheOperators[code]), "(array, i)",
                fmt::format("`array[i]`, cached {}.", how), [code](Context& c, const Vals& a) {
                  const ir::ValueId address = hinted_address(c, a[0], a[1]);
                  const Type element = a[0].type.element();
                  return Val{element,
                             {c.b.emit(Op::Load, element.parts().front(), {address}, code, element.alignment())}};
                });
    }
    if (stores) {
      table.add(fmt::format("cuda.st{}", ir::kCacheOperators[code]), "(array, i, value)",
                fmt::format("`array[i] = value`, cached {}.", how), [code](Context& c, const Vals& a) {
                  const ir::ValueId address = hinted_address(c, a[0], a[1]);
                  const Type element = a[0].type.element();
                  require_writable(c, a[0].type);
                  c.b.emit(Op::Store, Repr::Void, {address, convert(c, a[2], element).id()}, code, element.alignment());
                  return Val();
                });
    }
  }
}

}  // namespace

void add_intrinsic_entries(Table& table) {
  table.add("cuda.popc", "(x)", "The number of bits that are set, in the integer's own type.",
            [](Context& c, const Vals& a) { return apply(c, Op::PopCount, {integer_operand(c, a[0])}); });
  table.add("cuda.clz", "(x)", "The number of leading zero bits, in the integer's own type.",
            [](Context& c, const Vals& a) { return apply(c, Op::LeadingZeros, {integer_operand(c, a[0])}); });
  table.add("cuda.ffs", "(x)", "The position of the lowest set bit, from 1, as a uint32; 0 if there is none.",
            find_first_set);
  table.add("cuda.brev", "(x)", "The bits reversed: 64 of a uint64, and of any other integer 32, as a uint32.",
            [](Context& c, const Vals& a) {
              const Val x = whole_operand(c, a[0]);
              return apply(c, Op::BitReverse,
                           {convert(c, x, x.type.is(Scalar::UInt64) ? Scalar::UInt64 : Scalar::UInt32)});
            });
  table.add("cuda.fma", "(a, b, c)", "`a * b + c`, rounded once.", fused_multiply_add);
  table.add("cuda.cbrt", "(a)", "Cube root.", [](Context& c, const Vals& a) {
    return call_libdevice_by_width(c, "cbrt",
                                   convert_to_one_of(c, a, {Scalar::Float32, Scalar::Float64}, "a real number"));
  });
  table.add("cuda.selp", "(test, a, b)", "`a if test else b`, with both evaluated and no branch.",
            select_without_branch);
  add_cache_hint_entries(table);
}

}  // namespace kukri::builtins
