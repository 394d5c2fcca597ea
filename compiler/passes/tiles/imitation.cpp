// The hardware's instructions on the CPU, from the PTX manual's formulas. Each finishes at once.
#include "compiler/passes/tiles/hardware.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

/// Gives an operand's element by its row or column, and its byte along the depth.
using Fetch = std::function<ValueId(ValueId, ValueId)>;

class Imitation final : public Hardware {
 public:
  Imitation(Team& team, std::int64_t start, std::int64_t& end)
      : team_(team), b_(team.b), start_(start), end_(end), lane_(bits(team.thread(), 0, kLaneBits)) {}

  ValueId shared_address(ValueId offset) override { return offset; }

  void copy(ValueId offset, ValueId from, ValueId bytes) override {
    loop(kVectorBytes, [&](ValueId at) {
      const ValueId to = team_.address(sum(offset, 1, at));
      b_.store(to, b_.constant(Repr::I8, 0), 1);
      emit_if(b_, b_.op(Op::SLt, {at, bytes}),
              [&] { b_.store(to, b_.load(Repr::I8, b_.offset(from, b_.resize(at, Repr::I64, false)), 1), 1); });
    });
  }
  void commit_copies() override {}
  void wait_for_copies(int /*left*/) override {}
  void publish() override {}
  void meet() override { b_.wait(Wait::Barrier); }
  void settle(ValueIds& /*totals*/) override {}
  void wait_for_products(int /*left*/, ValueIds& /*totals*/) override {}

  ValueIds load_matrices(const ValueIds& offsets, bool transposes) override {
    show(offsets);
    return through_memory(ValueIds(4 * offsets.size(), b_.i32(0)), [&](ValueId word, ValueId) {
      const auto at = [&](ValueId row, ValueId byte, Repr type) {
        const ValueId offset = shown(Repr::I32, sum(bits(word, 0, 2), 8, row), bits(word, 2, 16), b_.i32(0));
        return b_.resize(b_.load(type, team_.address(sum(offset, 1, byte)), 1), Repr::I32, false);
      };
      if (!transposes) return at(bits(lane_, 2, 3), sum(bits(lane_, 0, 2), 4, b_.i32(0)), Repr::I32);
      const auto half = [&](int which) {
        return at(sum(bits(lane_, 0, 2), 2, b_.i32(which)), sum(bits(lane_, 2, 3), 2, b_.i32(0)), Repr::I16);
      };
      return b_.op(Op::Or, {half(0), b_.op(Op::Shl, {half(1), b_.i32(16)})});
    });
  }

  void multiply(const ProductShape& shape, const ValueIds& first, const ValueIds& second, ValueIds& totals) override {
    ValueIds words = first;
    words.insert(words.end(), second.begin(), second.end());
    show(words);
    const int column_bits = log2_of(std::ssize(second) / 2);
    totals = through_memory(totals, [&](ValueId number, ValueId total) {
      const ValueId columns = sum(bits(number, 2, column_bits), 2, b_.i32(std::ssize(first)));
      const Fetch from_second = [&](ValueId column, ValueId byte) {
        return shown(shape.operand, sum(column, 4, bits(byte, 2, 2)), sum(bits(byte, 4, 1), 1, columns),
                     bits(byte, 0, 2));
      };
      return add_products(shape, total, row_of(number), column_of(number),
                          in_words(shape, sum(bits(number, 2 + column_bits, 8), 4, b_.i32(0))), from_second);
    });
  }

  void start_product(const ProductShape& shape, const GroupProduct& product, ValueIds& totals) override {
    if (product.starts_from_zero) totals.assign(totals.size(), b_.constant(shape.total, 0));
    for (const GroupStep& step : product.steps) {
      const bool is_described = step.first.size() == 1;
      if (!is_described) show(step.first);
      const auto own = std::span(totals).subspan(step.first_total, product.columns / 2);
      const auto compute = [&](ValueId number, ValueId total) {
        const ValueId row = is_described ? sum(bits(team_.thread(), kLaneBits, 2), 16, row_of(number)) : row_of(number);
        return add_products(
            shape, total, row, sum(bits(number, 2, 8), 8, column_of(number)),
            is_described ? described(shape, step.first[0], product.first_is_transposed) : in_words(shape, b_.i32(0)),
            described(shape, step.second, product.second_is_transposed));
      };
      std::ranges::copy(through_memory({own.begin(), own.end()}, compute), own.begin());
    }
  }

 private:
  ValueId bits(ValueId value, int first, int count) {
    return b_.op(Op::And, {b_.op(Op::LShr, {value, b_.i32(first)}), b_.i32((1 << count) - 1)});
  }
  ValueId sum(ValueId high, int step, ValueId low) {
    return b_.op(Op::Add, {b_.op(Op::Mul, {high, b_.i32(step)}), low});
  }
  void loop(std::int64_t count, const std::function<void(ValueId)>& body) {
    emit_for(b_, b_.i32(0), b_.i32(count), b_.i32(1), body);
  }
  ValueId row_of(ValueId total) { return sum(bits(total, 1, 1), 8, bits(lane_, 2, 3)); }
  ValueId column_of(ValueId total) { return sum(bits(lane_, 0, 2), 2, bits(total, 0, 1)); }

  /// Lets the rest of the warp read these words.
  void show(const ValueIds& words) {
    const int threads = 2 << team_.thread_bits();
    end_ = std::max(end_, start_ + 4 * std::ssize(words) * threads);
    b_.wait(Wait::Warp);
    for (int i = 0; i < std::ssize(words); ++i)
      b_.store(team_.address(sum(team_.thread(), 4, b_.i32(start_ + std::int64_t{4} * i * threads))), words[i], 4);
    b_.wait(Wait::Warp);
  }

  ValueId shown(Repr type, ValueId lane, ValueId word, ValueId byte) {
    const ValueId thread = sum(bits(team_.thread(), kLaneBits, 5), 1 << kLaneBits, lane);
    const ValueId offset = sum(sum(word, 2 << team_.thread_bits(), thread), 4, sum(byte, 1, b_.i32(start_)));
    return b_.load(type, team_.address(offset), 1);
  }

  /// Changes each value, by its number, in a loop.
  ValueIds through_memory(ValueIds values, const std::function<ValueId(ValueId, ValueId)>& change) {
    const Repr type = b_.type_of(values.front());
    const ValueId room = b_.local(4 * std::ssize(values), 4);
    const auto cell = [&](ValueId number) { return b_.offset(room, b_.resize(number, Repr::I64, false), 4); };
    for (int i = 0; i < std::ssize(values); ++i) b_.store(cell(b_.i32(i)), values[i], 4);
    loop(std::ssize(values),
         [&](ValueId number) { b_.store(cell(number), change(number, b_.load(type, cell(number), 4)), 4); });
    for (int i = 0; i < std::ssize(values); ++i) values[i] = b_.load(type, cell(b_.i32(i)), 4);
    return values;
  }

  Fetch in_words(const ProductShape& shape, ValueId first_word) {
    return [=, this](ValueId row, ValueId byte) {
      const ValueId word = sum(bits(byte, 4, 1), 2, sum(bits(row, 3, 1), 1, first_word));
      return shown(shape.operand, sum(bits(row, 0, 3), 4, bits(byte, 2, 2)), word, bits(byte, 0, 2));
    };
  }

  Fetch described(const ProductShape& shape, ValueId descriptor, bool is_transposed) {
    return [=, this](ValueId outer, ValueId byte) {
      const auto field = [&](int first, int count) {
        return bits(b_.resize(b_.op(Op::LShr, {descriptor, b_.i64(first)}), Repr::I32, false), 0, count);
      };
      const auto times = [&](ValueId a, ValueId factor) { return b_.op(Op::Mul, {a, factor}); };
      const ValueId width = b_.op(Op::LShr, {b_.i32(256), field(62, 2)});
      const ValueId row = is_transposed ? bits(byte, 1, 4) : outer;
      const ValueId along = is_transposed ? sum(outer, 2, b_.i32(0)) : byte;
      ValueId offset = sum(field(0, 14), 16, times(bits(row, 0, 3), width));
      offset = sum(times(bits(row, 3, 8), field(32, 14)), 16, offset);
      offset = sum(times(b_.op(Op::UDiv, {along, width}), field(16, 14)), 16, offset);
      offset = sum(b_.op(Op::URem, {along, width}), 1, offset);
      const ValueId swizzle =
          b_.op(Op::And, {b_.op(Op::LShr, {offset, b_.i32(3)}), b_.op(Op::Sub, {width, b_.i32(16)})});
      return b_.load(shape.operand, team_.address(b_.op(Op::Xor, {offset, swizzle})), 1);
    };
  }

  ValueId add_products(const ProductShape& shape, ValueId total, ValueId row, ValueId column, const Fetch& first,
                       const Fetch& second) {
    const ValueId cell = b_.local(4, 4);
    b_.store(cell, total, 4);
    emit_for(b_, b_.i32(0), b_.i32(32), b_.i32(byte_size(shape.operand)), [&](ValueId byte) {
      const ValueId a = widen(b_, first(row, byte), shape.total, shape.first_is_signed);
      const ValueId other = widen(b_, second(column, byte), shape.total, shape.second_is_signed);
      b_.store(cell, multiply_add(b_, a, other, b_.load(shape.total, cell, 4)), 4);
    });
    return b_.load(shape.total, cell, 4);
  }

  Team& team_;
  Builder& b_;
  std::int64_t start_;
  std::int64_t& end_;
  ValueId lane_;
};

}  // namespace

std::unique_ptr<Hardware> make_imitation(Team& team, std::int64_t start, std::int64_t& end) {
  return std::make_unique<Imitation>(team, start, end);
}

}  // namespace kukri::passes::tiles
