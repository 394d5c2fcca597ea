#include "compiler/ufunc/kernels.hpp"

#include <numeric>

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/source/generated.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {
namespace {

using builtins::Context;
using builtins::Val;
using builtins::Vals;

class GivenNames final : public values::Scope {
 public:
  std::optional<values::Value> lookup(Name name) override {
    const auto found = values.find(name.str());
    return found != values.end() ? std::optional(found->second) : std::nullopt;
  }
  std::vector<std::string> names() override { return {}; }

  std::map<std::string, values::Value> values;
};

/// Calls `access(address, alignment)` for each part of `width` elements. Told the alignments, LLVM joins the accesses.
template <class Access>
void for_each_part(Context& c, const Val& array, const Val& index, std::int64_t width, Access access) {
  const Type element = array.type.element();
  const ir::ValueId first = builtins::Array(array).address(c.b, {index.id()});
  const std::int64_t bytes = width * element.item_size();
  for (std::int64_t offset = 0; offset < bytes; offset += byte_size(element.parts().front()))
    access(c.b.offset(first, c.b.i64(offset), 1), static_cast<int>(std::gcd(offset, bytes)));
}

/// `load(array, index, width)` gives a tuple.
Val load_packet(Context& c, const Vals& a) {
  const std::int64_t width = builtins::require_constant_integer(c, a[2], "the width");
  const Type element = a[0].type.element();
  Val packet{Type::tuple(std::vector(width, element)), {}};
  for_each_part(c, a[0], a[1], width, [&](ir::ValueId address, int alignment) {
    packet.parts.push_back(c.b.load(element.parts().front(), address, alignment));
  });
  return packet;
}

/// What the function `name` has returned, in the type that is to hold it.
Val converted_result(Context& c, const Val& value, Type element, const std::string& name) {
  try {
    return builtins::convert(c, value, element);
  } catch (const CompileError&) {
    c.error(Code::Conversion, "'{}' returns {}, where its result has to be {}", name, value.type.str(), element.str())
        .raise();
  }
}

/// `store(array, index, *values)`.
Val store_packet(Context& c, const Vals& a) {
  const std::int64_t width = std::ssize(a) - 2;
  Vals results(a.begin() + 2, a.end());
  for (Val& each : results) each = builtins::checked_result(c, each, a[0].type.element());
  const Val packet =
      builtins::convert(c, builtins::tuple_of(results), Type::tuple(std::vector(width, a[0].type.element())));
  std::size_t part = 0;
  for_each_part(c, a[0], a[1], width,
                [&](ir::ValueId address, int alignment) { c.b.store(address, packet.parts[part++], alignment); });
  return {};
}

/// `result_for(array, value)`.
Val result_for(Context& c, const Vals& a) { return builtins::checked_result(c, a[1], a[0].type.element()); }

std::string listed(std::size_t count, const std::function<std::string(std::size_t)>& item) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return join(indices, ", ", std::cref(item));
}

/// The first `count` operands, with each array as `<prefix>N[<index>]`.
std::string operands(const std::vector<bool>& is_array, std::size_t count, char prefix, const std::string& index) {
  return listed(count, [&](std::size_t i) {
    return is_array[i] ? fmt::format("{}{}[{}]", prefix, i, index) : fmt::format("a{}", i);
  });
}

std::string heading(std::string_view name, std::size_t count) {
  return fmt::format("def {}(count, {}):\n", name, listed(count, [](std::size_t i) { return fmt::format("a{}", i); }));
}

/// The start of a kernel that has a thread for each position along the first `rank` axes of its arrays.
std::string positions(const std::vector<bool>& is_array, int rank) {
  const std::size_t model = std::ranges::find(is_array, true) - is_array.begin();
  std::string text = heading("strided", is_array.size()) + "  i0 = cuda.grid(1)\n  if i0 >= count:\n    return\n";
  for (int axis = rank - 1; axis > 0; --axis) {
    // Unsigned, since Python's division corrects for signs.
    text += fmt::format(
        "  rest = int64(uint64(i0) // uint64(a{0}.shape[{1}]))\n"
        "  i{1} = i0 - rest * a{0}.shape[{1}]\n"
        "  i0 = rest\n",
        model, axis);
  }
  return text;
}

/// The subscript for such a thread's position.
std::string own_index(int rank) {
  return listed(rank, [](std::size_t axis) { return fmt::format("uint64(i{})", axis); });
}

std::string strided(std::string_view callee, const std::vector<bool>& is_array, int rank, bool has_result) {
  const std::string index = own_index(rank);
  const std::size_t passed = is_array.size() - (has_result ? 1 : 0);
  const std::string call = fmt::format("{}({})", callee, operands(is_array, passed, 'a', index));
  return positions(is_array, rank) +
         (has_result ? fmt::format("  a{0}[{1}] = result_for(a{0}, {2})\n", passed, index, call) : "  " + call + "\n");
}

/// Combines the elements `first` up to `last` of the packet `p`, in a balanced tree.
std::string packet_total(int first, int last) {
  if (last - first == 1) return fmt::format("cast(p[{}])", first);
  const int middle = (first + last) / 2;
  return fmt::format("combine({}, {})", packet_total(first, middle), packet_total(middle, last));
}

constexpr std::string_view kCombine = R"(
def combine(a, b):
  return as_total(f(a, cast(b)))
)";

constexpr std::string_view kFold = R"(
def fold(line, initial):
  if initial is None:
    total, start = cast(line[0]), 1
  else:
    total, start = cast(initial), 0
  for k in range(start, line.size):
    total = combine(total, line[k])
  return total
)";

constexpr std::string_view kMaskedFold = R"(
def fold(line, mask, initial):
  total = cast(initial)
  for k in range(line.size):
    if mask[k]:
      total = combine(total, line[k])
  return total
)";

constexpr std::string_view kScan = R"(
def scan(line, out):
  total = cast(line[0])
  out[0] = total
  for k in range(1, line.size):
    total = combine(total, line[k])
    out[k] = total
)";

constexpr std::string_view kSegment = R"(
def segment(line, first, stop):
  if not 0 <= first < line.size:
    raise IndexError("an index of reduceat() is out of bounds")
  total = cast(line[first])
  for k in range(first + 1, min(stop, line.size)):
    total = combine(total, line[k])
  return total
)";

// As in NumPy, a wrong index leaves the array as it was.
constexpr std::string_view kUpdate = R"(
def update({parameters}, array):
  for k in range(a0.size):
    if not ({bounds}):
      raise IndexError("an index of at() is out of bounds")
  for k in range(a0.size):
    array[{index}] = result_for(array, f(array[{index}], {value}))
)";

// The function may have no identity, so a thread without an element takes no part.
constexpr std::string_view kTree = R"(
def whole(x, i):
  p = {packet}
  return {total}

def partial(x, i):
  if i + {width} <= x.size:
    return whole(x, i)
  total = cast(x[i])
  for k in range(i + 1, x.size):
    total = combine(total, x[k])
  return total

def reduction(x, initial, out):
  totals = cuda.shared.array({threads}, Total)
  lane = cuda.threadIdx.x
  step = cuda.gridsize(1) * {width}
  start = cuda.grid(1) * {width}
  if start < x.size:
    total = partial(x, start)
    i = start + step
    while i + 3 * step + {width} <= x.size:
      near = combine(whole(x, i), whole(x, i + step))
      far = combine(whole(x, i + 2 * step), whole(x, i + 3 * step))
      total = combine(total, combine(near, far))
      i += 4 * step
    while i < x.size:
      total = combine(total, partial(x, i))
      i += step
    totals[lane] = total
  half = {threads} // 2
  while half > 0:
    cuda.syncthreads()
    if lane < half and start + half * {width} < x.size:
      totals[lane] = combine(totals[lane], totals[lane + half])
    half >>= 1
  if lane == 0:
    if initial is None:
      out[cuda.blockIdx.x] = totals[0]
    else:
      out[cuda.blockIdx.x] = combine(cast(initial), totals[0])
)";

}  // namespace

std::shared_ptr<values::Function> make_kernel(const Recipe& recipe, const std::map<std::string, values::Value>& names) {
  const Type total = recipe.total;
  const auto cast = [total](Context& c, const Vals& a) { return builtins::convert(c, a[0], total); };
  const auto as_total = [total, name = recipe.function ? recipe.function->name() : "it"](Context& c, const Vals& a) {
    return converted_result(c, a[0], total, name);
  };
  GivenNames globals;
  globals.values = {{"cuda", values::builtin("cuda")},
                    {"int64", values::TypeValue{Scalar::Int64}},
                    {"uint64", values::TypeValue{Scalar::UInt64}},
                    {"f", std::shared_ptr<values::Object>(recipe.function)},
                    {"Total", values::TypeValue{total}},
                    {"cast", values::make<builtins::Emitter>(cast)},
                    {"as_total", values::make<builtins::Emitter>(as_total)},
                    {"result_for", values::make<builtins::Emitter>(result_for)},
                    {"load", values::make<builtins::Emitter>(load_packet)},
                    {"store", values::make<builtins::Emitter>(store_packet)}};
  globals.values.insert(names.begin(), names.end());
  const auto tree = syntax::parse_module(std::make_shared<SourceFile>(std::string(kGeneratedFile), recipe.source));
  std::shared_ptr<values::Function> function;
  for (const ast::Node* statement : tree->body) {
    function = std::make_shared<values::Function>();
    function->tree = tree;
    function->definition = &statement->as<ast::Function>();
    function->defaults.resize(function->parameter_count());
    function->options.force_inline = statement != tree->body.back();
    function->options.is_generated = true;
    // Each sees only the functions before it, so that none keeps itself alive.
    function->scope = std::make_shared<GivenNames>(globals);
    globals.values[function->name()] = std::shared_ptr<values::Object>(function);
  }
  if (recipe.function) {
    const Options& own = recipe.function->options;
    function->options.lineinfo = own.lineinfo;
    function->options.sanitize = own.sanitize;
    function->options.boundscheck = own.boundscheck;
    function->options.max_registers = own.max_registers;
  }
  return function;
}

const std::shared_ptr<values::Function>& identity_function() {
  static const auto* const function = new auto(make_kernel({"def same(x):\n  return x\n", nullptr}));
  return *function;
}

bool is_packable(Type element) {
  return element.is_number() || element.is(TypeKind::Datetime) || element.is(TypeKind::Timedelta);
}

int packet_width(Type element) {
  constexpr std::int64_t kWidest = 8;
  return is_packable(element) ? static_cast<int>(std::min(kWidest, kPacketBytes / element.item_size())) : 1;
}

std::string packed_source(const std::vector<bool>& is_array, int width) {
  const std::size_t inputs = is_array.size() - 1;
  std::string text = heading("contiguous", is_array.size());
  text += fmt::format("  i = cuda.grid(1) * {0}\n  if i + {0} <= count:\n", width);
  for (std::size_t i = 0; i < inputs; ++i)
    text += is_array[i] ? fmt::format("    p{0} = load(a{0}, i, {1})\n", i, width) : "";
  const auto result = [&](std::size_t k) { return "f(" + operands(is_array, inputs, 'p', std::to_string(k)) + ")"; };
  text += fmt::format("    store(a{}, i, {})\n", inputs, listed(width, result));
  return text + fmt::format("  else:\n    for k in range(i, count):\n      a{0}[k] = result_for(a{0}, f({1}))\n",
                            inputs, operands(is_array, inputs, 'a', "k"));
}

std::string strided_source(const std::vector<bool>& is_array, int rank, bool has_result) {
  return strided("f", is_array, rank, has_result);
}

std::string masked_source(const std::vector<bool>& is_array, int rank) {
  const std::string index = own_index(rank);
  const std::size_t inputs = is_array.size() - 2;
  return positions(is_array, rank) + fmt::format("  if a{0}[{2}]:\n    a{1}[{2}] = result_for(a{1}, f({3}))\n", inputs,
                                                 inputs + 1, index, operands(is_array, inputs, 'a', index));
}

std::string fold_source(int rank) {
  return fmt::format("{}{}{}", kCombine, kFold, strided("fold", {true, false, true}, rank, true));
}

std::string masked_fold_source(int rank) {
  return fmt::format("{}{}{}", kCombine, kMaskedFold, strided("fold", {true, true, false, true}, rank, true));
}

std::string scan_source(int rank) {
  return fmt::format("{}{}{}", kCombine, kScan, strided("scan", {true, true}, rank, false));
}

std::string segment_source(int rank) {
  return fmt::format("{}{}{}", kCombine, kSegment, strided("segment", {true, true, true, true}, rank, true));
}

std::string update_source(const std::vector<bool>& is_array, std::size_t indices, int rank) {
  const std::size_t given = is_array.size() - 1;
  std::string bounds = "True";
  for (std::size_t i = 0; i < indices; ++i)
    bounds += fmt::format(" and -array.shape[{0}] <= a{0}[k] < array.shape[{0}]", i);
  const std::string value = given == indices ? "" : fmt::format("a{}{}", indices, is_array[indices] ? "[k]" : "");
  return fmt::format(fmt::runtime(kUpdate), fmt::arg("bounds", bounds), fmt::arg("value", value),
                     fmt::arg("parameters", listed(given, [](std::size_t i) { return fmt::format("a{}", i); })),
                     fmt::arg("index", operands(is_array, indices, 'a', "k"))) +
         strided("update", is_array, rank, false);
}

std::string tree_source(int width, bool packed) {
  const std::string packet = packed ? fmt::format("load(x, i, {})", width)
                                    : listed(width, [](std::size_t k) { return fmt::format("x[i + {}]", k); }) + ",";
  return std::string(kCombine) + fmt::format(fmt::runtime(kTree), fmt::arg("packet", packet), fmt::arg("width", width),
                                             fmt::arg("total", packet_total(0, width)),
                                             fmt::arg("threads", kTreeThreads));
}

}  // namespace kukri::ufunc
