// cuda.fp16 and cuda.bf16: CUDA's functions for the two 16-bit floats, which differ in little but their names.
#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/builtins/semantics/numeric.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::pair<char, const char*> kRoundings[] = {
    {'n', "to nearest"}, {'z', "toward zero"}, {'d', "down"}, {'u', "up"}};

/// Each type with CUDA's name for it.
constexpr std::pair<Scalar, const char*> kIntegers[] = {{Scalar::Int16, "short"}, {Scalar::UInt16, "ushort"},
                                                        {Scalar::Int32, "int"},   {Scalar::UInt32, "uint"},
                                                        {Scalar::Int64, "ll"},    {Scalar::UInt64, "ull"}};

ValueId either_is_nan(Context& c, const Vals& x) {
  const auto is_nan = [&](const Val& value) { return c.b.op(Op::FNe, {value.id(), value.id()}); };
  const ValueId first = is_nan(x.front());
  return c.b.op(Op::Or, {first, is_nan(x.back())});
}

/// Rounds to nearest, and steps to the neighbour where that went the wrong way.
Val narrow(Context& c, const Val& value, Scalar half, char mode) {
  if (mode == 'n') return convert(c, value, half);
  const std::string first_step = is_signed(value.type.scalar()) ? "ll2float_r" : "ull2float_r";
  const Val x = value.type.is_float() ? value : call_libdevice(c, first_step + mode, {value});
  const Val nearest = convert(c, x, half);
  const ValueId back = convert_id(c, nearest, Scalar::Float32);
  const ValueId above = c.b.op(Op::FLt, {x.id(), back});
  const ValueId below = c.b.op(Op::FLt, {back, x.id()});
  const ValueId negative = c.b.op(Op::FLt, {x.id(), zero_of(c, x.type).id()});
  const ValueId overshot = c.b.select(negative, below, above);
  const ValueId wrong = mode == 'z' ? overshot : mode == 'd' ? above : below;
  const ValueId step = c.b.select(overshot, c.b.constant(Repr::I16, 0xFFFF), c.b.constant(Repr::I16, 1));
  const Val stepped = apply(c, Op::Add, {reinterpret(c, nearest, Scalar::Int16), {Scalar::Int16, {step}}});
  return select(c, wrong, reinterpret(c, stepped, half), nearest);
}

Val to_integer(Context& c, const Val& half, Scalar type, char mode) {
  const Op op = mode == 'n' ? Op::RoundEven : mode == 'z' ? Op::FTrunc : mode == 'd' ? Op::Floor : Op::Ceil;
  const Val whole = apply(c, op, {convert(c, half, Scalar::Float32)});
  return {type, {c.b.emit(is_signed(type) ? Op::FloatToSigned : Op::FloatToUnsigned, repr_of(type), whole.parts)}};
}

Emit instruction(Op op) {
  return [op](Context& c, const Vals& x) { return apply(c, op, x); };
}

class HalfModule {
 public:
  HalfModule(Table& table, Scalar half) : table_(table), half_(half), is_brain_(half == Scalar::BFloat16) {}

  void add_all() {
    add_arithmetic();
    add_comparisons();
    add_mathematics();
    add_conversions();
    table_.add(is_brain_ ? "cuda.bf16.bfloat16" : "cuda.fp16.__half", "", "The type.",
               [half = half_](Context& c, const Vals&) { return lift(c, values::TypeValue{half}); });
  }

 private:
  /// `emit` gets its arguments converted to `from`.
  void add(const std::string& name, int arity, const std::string& doc, const Emit& emit, Scalar from) {
    static constexpr const char* kParameters[] = {"(a)", "(a, b)", "(a, b, c)"};
    table_.add((is_brain_ ? "cuda.bf16." : "cuda.fp16.") + name, kParameters[arity - 1], doc,
               [emit, from](Context& c, Vals a) {
                 for (Val& each : a) each = convert(c, real_operand(c, each), from);
                 return emit(c, a);
               });
  }

  /// cuda.fp16 has these under CUDA's name too, which starts with two underscores.
  void add_intrinsic(const std::string& name, int arity, const std::string& doc, const Emit& emit) {
    add(name, arity, doc, emit, half_);
    if (!is_brain_) add("__" + name, arity, doc, emit, half_);
  }

  void add_arithmetic() {
    static constexpr std::tuple<const char*, Op, int, const char*> kSums[] = {
        {"hadd", Op::FAdd, 2, "`a + b`"},
        {"hsub", Op::FSub, 2, "`a - b`"},
        {"hmul", Op::FMul, 2, "`a * b`"},
        {"hfma", Op::Fma, 3, "`a * b + c`, rounded once"}};
    for (const auto& [each, op, arity, formula] : kSums) {
      const std::string name = each;
      add_intrinsic(name, arity, fmt::format("{}.", formula), instruction(op));
      if (arity == 2) add_intrinsic(name + "_rn", arity, fmt::format("{}.", formula), instruction(op));
      add_intrinsic(name + "_sat", arity, fmt::format("{}, clamped to [0, 1]; a NaN gives 0.", formula),
                    [which = op](Context& c, const Vals& x) {
                      const Val positive = apply(c, Op::FMax, {apply(c, which, x), zero_of(c, x[0].type)});
                      return apply(c, Op::FMin, {positive, real_constant(c, x[0].type, 1)});
                    });
    }
    add_intrinsic("hfma_relu", 3, "`hfma`, with 0 for a negative result.", [](Context& c, const Vals& x) {
      const Val sum = apply(c, Op::Fma, x);
      const Val zero = zero_of(c, sum.type);
      return select(c, c.b.op(Op::FLe, {sum.id(), zero.id()}), zero, sum);
    });
    add_intrinsic("hdiv", 2, "`a / b`.", instruction(Op::FDiv));
    add_intrinsic("hneg", 1, "`-a`.", instruction(Op::FNeg));
    add_intrinsic("habs", 1, "`abs(a)`.", instruction(Op::FAbs));
    for (const Op op : {Op::FMax, Op::FMin}) {
      const std::string name = op == Op::FMax ? "hmax" : "hmin";
      const std::string which = op == Op::FMax ? "The greater" : "The lesser";
      add_intrinsic(name, 2, which + ", dropping a NaN.", instruction(op));
      add_intrinsic(name + "_nan", 2, which + ", or a NaN if there is one.", [op](Context& c, const Vals& x) {
        const Val extreme = apply(c, op, x);
        return select(c, either_is_nan(c, x), real_constant(c, extreme.type, NAN), extreme);
      });
    }
  }

  void add_comparisons() {
    static constexpr std::tuple<const char*, const char*, Op, int> kComparisons[] = {
        {"heq", "==", Op::FEq, 0}, {"hne", "!=", Op::FNe, 0}, {"hlt", "<", Op::FLt, 0},
        {"hle", "<=", Op::FLe, 0}, {"hgt", ">", Op::FLt, 1},  {"hge", ">=", Op::FLe, 1}};
    for (const auto& [name, symbol, op, first] : kComparisons) {
      for (const bool unordered : {false, true}) {
        add_intrinsic(std::string(name) + (unordered ? "u" : ""), 2,
                      fmt::format("`a {} b`; {} if either is a NaN.", symbol, unordered ? "true" : "false"),
                      [which = op, left = first, unordered](Context& c, const Vals& x) {
                        const ValueId ordered = c.b.op(which, {x[left].id(), x[1 - left].id()});
                        return bool_val(c.b.select(either_is_nan(c, x), c.b.boolean(unordered), ordered));
                      });
      }
    }
    add_intrinsic("hisnan", 1, "Whether it is a NaN.",
                  [](Context& c, const Vals& x) { return bool_val(either_is_nan(c, x)); });
    add_intrinsic("hisinf", 1, "The int32 sign of an infinity, and otherwise 0.", [](Context& c, const Vals& x) {
      const auto equals = [&](double value) {
        return c.b.op(Op::FEq, {x[0].id(), real_constant(c, x[0].type, value).id()});
      };
      const ValueId otherwise = c.b.select(equals(-INFINITY), c.b.i32(-1), c.b.i32(0));
      return Val{Scalar::Int32, {c.b.select(equals(INFINITY), c.b.i32(1), otherwise)}};
    });
  }

  void add_mathematics() {
    for (const std::string name :
         {"sin", "cos", "tanh", "exp", "exp2", "log", "log2", "log10", "sqrt", "floor", "ceil", "trunc"}) {
      add(
          "h" + name, 1, fmt::format("As `math.{}`.", name),
          [name](Context& c, const Vals& x) { return call_builtin(c, "math." + name, x); }, half_);
    }
    static constexpr std::tuple<const char*, const char*, const char*> kThroughFloat32[] = {
        {"hexp10", "exp10f", "10 to the a."},
        {"hrsqrt", "frsqrt_rn", "`1 / sqrt(a)`."},
        {"hrcp", "frcp_rn", "`1 / a`."},
        {"htanh_approx", "fast_tanhf", "A quicker, rougher `htanh`."}};
    for (const auto& [name, function, doc] : kThroughFloat32) {
      add(
          name, 1, doc,
          [which = function](Context& c, const Vals& x) {
            const Val wide = convert(c, x[0], Scalar::Float32);
            const Val result{wide.type, {c.library(which, Repr::F32, wide.parts)}};
            return convert(c, with_library_rule(c, which, {wide}, result), x[0].type);
          },
          half_);
    }
    add("hrint", 1, "The nearest whole number, ties to even.", instruction(Op::RoundEven), half_);
  }

  /// In cuda.bf16's spelling, or in cuda.fp16's.
  std::string conversion_name(Scalar other, const char* cuda_name, bool to_half, bool of_bits = false) const {
    const std::string_view own = is_brain_ ? "bfloat16" : "half";
    const std::string_view theirs = is_brain_ ? name_of(other) : cuda_name;
    return fmt::format("{}{}{}{}", is_brain_ ? "" : "__", to_half ? theirs : own,
                       of_bits     ? "_as_"
                       : is_brain_ ? "_to_"
                                   : "2",
                       to_half ? own : theirs);
  }

  void add_narrowing(Scalar from, const char* cuda_name, const std::string& suffix, char mode, const char* rounding) {
    add(
        conversion_name(from, cuda_name, true) + suffix, 1,
        fmt::format("From {}, rounding {}.", name_of(from), rounding),
        [half = half_, mode](Context& c, const Vals& x) { return narrow(c, x[0], half, mode); }, from);
  }

  void add_to_integer(Scalar to, const char* cuda_name, char mode, const char* rounding) {
    add(
        conversion_name(to, cuda_name, false) + "_r" + mode, 1,
        fmt::format("To {}, rounding {} and saturating.", name_of(to), rounding),
        [to, mode](Context& c, const Vals& x) { return to_integer(c, x[0], to, mode); }, half_);
  }

  void add_conversions() {
    for (const auto& [mode, rounding] : kRoundings) {
      const std::string suffix = std::string("_r") + mode;
      add_narrowing(Scalar::Float32, "float", suffix, mode, rounding);
      for (const auto& [type, name] : kIntegers) {
        add_narrowing(type, name, suffix, mode, rounding);
        add_to_integer(type, name, mode, rounding);
      }
    }
    add_narrowing(Scalar::Float32, "float", "", 'n', "to nearest");
    add_narrowing(Scalar::Float64, "double", "", 'n', "to nearest");
    add_to_integer(Scalar::Int8, "char", 'z', "toward zero");
    add_to_integer(Scalar::UInt8, "uchar", 'z', "toward zero");
    add(
        conversion_name(Scalar::Float32, "float", false), 1, "To float32.",
        [](Context& c, const Vals& x) { return convert(c, x[0], Scalar::Float32); }, half_);
    const auto as = [](Scalar to) { return [to](Context& c, const Vals& x) { return reinterpret(c, x[0], to); }; };
    for (const auto& [type, name] : std::span(kIntegers).first(2)) {
      add(conversion_name(type, name, true, true), 1, "The float with these bits.", as(half_), type);
      add(conversion_name(type, name, false, true), 1, "The float's bits.", as(type), half_);
    }
  }

  Table& table_;
  Scalar half_;
  bool is_brain_;
};

}  // namespace

void add_half_entries(Table& table) {
  HalfModule(table, Scalar::Float16).add_all();
  HalfModule(table, Scalar::BFloat16).add_all();
}

}  // namespace kukri::builtins
