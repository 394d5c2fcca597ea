// Shared, local and constant arrays.
#include <bit>

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::builtins {
namespace {

constexpr int kMaxAlignment = 256;
/// Enough for any vector access, and for viewing the bytes as any type.
constexpr int kDefaultAlignment = 16;

struct Request {
  Array array;
  std::int64_t bytes = 0;
  int alignment = kDefaultAlignment;
};

Request read_request(Context& c, const Vals& a, std::string_view space, std::int64_t limit) {
  const Type element = require_dtype(c, a[1]);
  Request request{{}, element.item_size()};
  for (const Val& given : a[0].type.is(TypeKind::Tuple) ? members_of(a[0]) : Vals{a[0]}) {
    const std::int64_t extent =
        require_constant_integer(c, operand_of(c, given), fmt::format("the shape of a {} array", space));
    require(extent >= 0, "extents that are not negative");
    request.bytes *= std::min(extent, limit + 1);
    if (extent > limit || request.bytes > limit) {
      Diagnostic diagnostic = c.error(Code::Limit, "this {} array is larger than the limit of {} bytes", space, limit);
      if (space == "shared") diagnostic.help("for more, use cuda.shared.array(0, dtype) and give the bytes at launch");
      diagnostic.raise();
    }
    request.array.shape.push_back(c.b.i64(extent));
  }
  require(request.array.shape.size() <= rt::kMaxRank, fmt::format("at most {} dimensions", rt::kMaxRank));
  request.array.type = Type::array(element, static_cast<int>(request.array.shape.size()), Layout::C);
  if (!a[2].is_none()) {
    const std::int64_t alignment = require_constant_integer(c, a[2], "the alignment");
    if (alignment < 8 || alignment > kMaxAlignment || !std::has_single_bit(static_cast<std::uint64_t>(alignment)))
      c.error(Code::Alignment, "the alignment must be a power of two from 8 to {}, not {}", kMaxAlignment, alignment)
          .raise();
    request.alignment = std::max(request.alignment, static_cast<int>(alignment));
  }
  return request;
}

Val shared_array(Context& c, const Vals& a) {
  auto [array, bytes, alignment] = read_request(c, a, "shared", limits::kStaticSharedBytes);
  const bool dynamic = array.shape.size() == 1 && bytes == 0;
  array.data = c.new_global({.space = dynamic ? ir::Global::Space::DynamicShared : ir::Global::Space::Shared,
                             .size = bytes,
                             .alignment = alignment});
  if (dynamic) {
    const ir::ValueId count =
        c.b.op(ir::Op::UDiv, {c.b.special(ir::Special::DynamicSharedBytes), c.b.i32(array.element().item_size())});
    array.shape = {c.b.resize(count, Repr::I64, false)};
  }
  return array.val();
}

Val local_array(Context& c, const Vals& a) {
  auto [array, bytes, alignment] = read_request(c, a, "local", limits::kLocalBytes);
  array.data = c.b.local(bytes, alignment);
  return array.val();
}

Val constant_array(Context& /*c*/, const Vals& a) {
  require(a[0].type.is(TypeKind::Array), "an array");
  return a[0];
}

}  // namespace

void add_memory_entries(Table& table) {
  table.add("cuda.shared.array", "(shape, dtype, alignment=None)",
            "An uninitialised array that a block's threads share, one for each call in the source. The shape 0 gives "
            "the launch's dynamic shared memory.",
            shared_array);
  table.add("cuda.local.array", "(shape, dtype, alignment=None)",
            "An uninitialised array of the thread's own, one for each call in the source.", local_array);
  table.add("cuda.const.array_like", "(ary)",
            "The array itself. A global one is frozen into the kernel, and is read-only.", constant_array);
}

}  // namespace kukri::builtins
