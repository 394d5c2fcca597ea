#include "compiler/passes/tiles/team.hpp"

#include <ranges>

#include "compiler/source/diagnostic.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

constexpr int kWord = 4;
/// A row of shared memory's banks, and the bits of an offset that pick a vector within one.
constexpr int kBanksBytes = 128, kVectorInRow = kBanksBytes - kVectorBytes;

Repr bits_type(Repr type) { return byte_size(type) == 1 ? Repr::I8 : Repr::I16; }

ValueId as_type(Builder& b, ValueId value, Repr type) {
  if (b.type_of(value) == type) return value;
  if (type == Repr::I1) return b.op(Op::Ne, {value, b.constant(b.type_of(value), 0)});
  return b.type_of(value) == Repr::I1 ? b.resize(value, type, false) : b.emit(Op::Bitcast, type, {value});
}

/// The registers' bits that lead to neighbours.
Bits vector_in(const Layout& layout, const Placement& placement, int item_size) {
  Bits bits;
  for (int step = item_size; step < kVectorBytes; step *= 2) {
    const int bit = position_of(placement.steps, step);
    if (bit < 0 || position_of(layout.registers, bit) < 0) break;
    bits.push_back(bit);
  }
  return bits;
}

/// The elements in their own order, but with whole vectors moved so that the lanes of each layout use many banks.
Bits steps_between(const Layout& from, const Layout& to, int item_size) {
  Bits bits = joined({from.registers, from.threads});
  std::erase(bits, -1);
  std::ranges::sort(bits);
  Bits steps(bits.empty() ? 0 : bits.back() + 1);
  for (std::size_t i = 0; i < bits.size(); ++i) steps[bits[i]] = item_size << i;
  for (const Layout* const layout : {&from, &to}) {
    Bits lanes(layout->threads.begin(), layout->threads.begin() + kLaneBits);
    std::erase(lanes, -1);
    int used = 0;
    for (const int bit : lanes) used |= steps[bit] & kVectorInRow;
    for (const int bit : lanes) {
      const int free = kVectorInRow & ~used;
      if (steps[bit] % kBanksBytes != 0) continue;
      steps[bit] |= free & -free;
      used |= free & -free;
    }
  }
  return steps;
}

}  // namespace

int Arena::take(std::int64_t offset, std::int64_t bytes, Lifetime life, Span span) {
  bytes_ = std::max(bytes_, offset + bytes);
  if (taken_ + bytes_ > limit_) {
    Diagnostic(Code::Limit, span, "this brings the block's shared memory to {} bytes, past this GPU's limit of {}",
               taken_ + bytes_, limit_)
        .help("make the tiles smaller; for a product, a smaller depth costs least")
        .raise();
  }
  buffers_.push_back({offset, offset + bytes, life});
  return static_cast<int>(offset);
}

int Arena::allocate(std::int64_t bytes, int alignment, Lifetime life, Span span) {
  std::ranges::sort(buffers_, {}, &Buffer::offset);
  std::int64_t offset = 0;
  for (const Buffer& other : buffers_) {
    if (other.life.first <= life.last && life.first <= other.life.last && other.offset < offset + bytes)
      offset = std::max(offset, (other.end + alignment - 1) / alignment * alignment);
  }
  return take(offset, bytes, life, span);
}

int Arena::borrow(std::int64_t bytes, std::size_t now, Span span) {
  const int offset = allocate(bytes, kBanksBytes, {now, now}, span);
  buffers_.pop_back();
  return offset;
}

int Arena::allocate_fresh(std::int64_t bytes, Span span) {
  return take((bytes_ + kBanksBytes - 1) / kBanksBytes * kBanksBytes, bytes, {}, span);
}

ValueIds pack_words(Builder& b, std::span<const ValueId> items) {
  const Repr type = b.type_of(items.front());
  const int size = byte_size(type);
  ValueIds words;
  for (std::size_t i = 0; i < items.size(); i += kWord / size) {
    ValueId word = is_float(type) ? b.emit(Op::Pair, Repr::I32, {items[i], items[i + 1]}) : b.i32(0);
    for (int at = 0; !is_float(type) && at < kWord; at += size)
      word = b.op(Op::Or, {word, b.op(Op::Shl, {b.resize(items[i + at / size], Repr::I32, false), b.i32(8 * at)})});
    words.push_back(word);
  }
  return words;
}

ValueIds load_run(Builder& b, ValueId address, Repr type, int count, int alignment) {
  const int size = byte_size(type);
  const int bytes = count * size;
  const Repr piece = size < kWord && bytes >= kWord ? Repr::I32 : type;
  ValueIds items;
  for (int at = 0; at < bytes; at += byte_size(piece)) {
    const ValueId value =
        b.load(piece, b.offset(address, b.i64(at)), count == 1 ? alignment : (at | bytes) & -(at | bytes));
    for (int shift = 0; piece != type && shift < 8 * kWord; shift += 8 * size)
      items.push_back(as_type(b, b.resize(b.op(Op::LShr, {value, b.i32(shift)}), bits_type(type), false), type));
    if (piece == type) items.push_back(value);
  }
  return items;
}

void store_run(Builder& b, ValueId address, std::span<const ValueId> items, int alignment) {
  const int size = byte_size(b.type_of(items.front()));
  const int bytes = static_cast<int>(items.size()) * size;
  int at = 0;
  for (const ValueId piece :
       size < kWord && bytes >= kWord ? pack_words(b, items) : ValueIds(items.begin(), items.end())) {
    b.store(b.offset(address, b.i64(at)), piece, items.size() == 1 ? alignment : (at | bytes) & -(at | bytes));
    at += byte_size(b.type_of(piece));
  }
}

Team::Team(Program& program, Builder& b, Arena& arena, bool needs_warp)
    : b(b),
      arena(arena),
      memory(add_tile_memory(program)),
      threads_(program.tile_threads),
      thread_(thread_number(b)),
      warp_(b.op(Op::LShr, {thread_, b.i32(kLaneBits)})) {
  if (needs_warp)
    warp_ = b.emit(Op::Wait, Repr::I32, {b.i32(-1), warp_, b.i32(0)}, static_cast<int>(Wait::ShuffleIndex));
}

ValueId Team::thread_bit(int position) {
  return b.op(Op::Ne, {b.op(Op::And, {thread_, b.i32(1 << position)}), b.i32(0)});
}

ValueId Team::is_first_holder(const Layout& layout) {
  int copies = threads_ > (1 << thread_bits()) ? 1 << thread_bits() : 0;
  for (int i = 0; i < thread_bits(); ++i) copies |= layout.threads[i] < 0 ? 1 << i : 0;
  return copies == 0 ? b.boolean(true) : b.op(Op::Eq, {b.op(Op::And, {thread_, b.i32(copies)}), b.i32(0)});
}

ValueId Team::address(ValueId offset) { return b.offset(b.global(memory), b.resize(offset, Repr::I64, false)); }

ValueId Team::offset_of(const Placement& placement, const Bits& thread_steps, int step) {
  int reached = 0;
  for (const int each : thread_steps) reached |= each;
  // What no thread's step touches can be added, and so becomes part of an instruction.
  const ValueId own = b.op(Op::Xor, {thread_part(thread_steps), b.i32(step & reached)});
  return b.op(Op::Add, {b.op(Op::Add, {placement.start, own}, kProvedNoWrap), b.i32(step & ~reached)}, kProvedNoWrap);
}

void Team::barrier() {
  if (before_barrier) std::exchange(before_barrier, nullptr)();
  const ValueIds& body = b.function()[b.block()].body;
  const auto last = std::ranges::find_if(std::views::reverse(body),
                                         [&](ValueId id) { return !is_pure(b.function(), b.function()[id]); });
  if (last == body.rend() || !b.function()[*last].waits_for(Wait::Barrier)) b.wait(Wait::Barrier);
}

void Team::write(const Held& held, const Placement& placement) {
  const int size = byte_size(b.type_of(held.items.front()));
  const Bits vector = vector_in(held.layout, placement, size);
  const Held ordered = held.in(held.layout.leading(vector));
  const Bits steps = placement.steps_of(ordered.layout.registers);
  emit_if(b, is_first_holder(held.layout), [&] {
    for (int i = 0; i < ordered.layout.count(); i += 1 << vector.size()) {
      const ValueId offset = offset_of(placement, placement.steps_of(held.layout.threads), combined(steps, i));
      store_run(b, address(offset), std::span(ordered.items).subspan(i, 1 << vector.size()), size);
    }
  });
}

Held Team::read(const Layout& layout, Repr type, const Placement& placement) {
  const Bits vector = vector_in(layout, placement, byte_size(type));
  Held ordered{layout.leading(vector), {}};
  const Bits steps = placement.steps_of(ordered.layout.registers);
  for (int i = 0; i < layout.count(); i += 1 << vector.size()) {
    const ValueId offset = offset_of(placement, placement.steps_of(layout.threads), combined(steps, i));
    std::ranges::copy(load_run(b, address(offset), type, 1 << vector.size(), byte_size(type)),
                      std::back_inserter(ordered.items));
  }
  return ordered.in(layout);
}

Held Team::convert(const Held& held, const Layout& wanted) {
  constexpr int kSmall = 4 << 10, kLarge = 16 << 10;
  if (held.layout.threads == wanted.threads) return held.in(wanted);
  const Repr type = b.type_of(held.items.front());
  const auto spread = std::ranges::count_if(held.layout.threads, [](int bit) { return bit >= 0; });
  std::int64_t bytes = std::int64_t{byte_size(type)} * held.layout.count() << spread;
  // A large tile goes in rounds, by bits that are registers' on both sides.
  Bits rounds;
  for (int bit = 31; bit >= log2_of(kVectorBytes / byte_size(type)) && bytes > kLarge; --bit) {
    if (position_of(held.layout.registers, bit) < 0 || position_of(wanted.registers, bit) < 0) continue;
    rounds.push_back(bit);
    bytes /= 2;
  }
  const Held all = held.in(held.layout.trailing(rounds));
  Held result{wanted.trailing(rounds), {}};
  Layout from = all.layout;
  Layout to = result.layout;
  for (Layout* const part : {&from, &to}) part->registers.resize(part->registers.size() - rounds.size());

  const bool is_fresh = !is_in_loop && bytes <= kSmall && arena.bytes() <= kLarge;
  const int start = is_fresh ? arena.allocate_fresh(bytes, b.span) : arena.borrow(bytes, now, b.span);
  const Placement placement{steps_between(from, to, byte_size(type)), b.i32(start)};
  for (auto next = all.items.begin(); next != all.items.end(); next += from.count()) {
    if (!is_fresh) barrier();
    write({from, {next, next + from.count()}}, placement);
    barrier();
    std::ranges::copy(read(to, type, placement).items, std::back_inserter(result.items));
  }
  return result.in(wanted);
}

}  // namespace kukri::passes::tiles
