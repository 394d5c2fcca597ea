#include "compiler/analysis/premises.hpp"

namespace kukri::analysis {

using rt::Formula;
using Kind = Formula::Kind;

namespace {

/// Only numbers below this are gathered, so that gathering them cannot overflow.
constexpr std::int64_t kLargestAddend = std::int64_t{1} << 40;

}  // namespace

Term Premises::intern(const Formula& formula) {
  const auto [found, is_new] = terms_.try_emplace(formula, static_cast<Term>(formulas_.size()));
  if (!is_new) return found->second;
  std::optional<std::int64_t> value;
  if (formula.is_leaf()) {
    value = rt::read_leaf(formula, sample_.launch, sample_.words);
  } else if (const auto left = values_[formula.left], right = values_[formula.right]; left && right) {
    value = rt::calculate(formula.kind, *left, *right);
  }
  formulas_.push_back(formula);
  values_.push_back(value);
  return found->second;
}

Term Premises::word(std::size_t position, Repr type) {
  if ((facts_->fixed & rt::word_bit(position)) != 0) return constant(sign_extend(facts_->values[position], type));
  return intern({Kind::Word, static_cast<std::int64_t>(position), bit_width(type)});
}

Term Premises::block(int axis) {
  return facts_->block ? constant((*facts_->block)[axis]) : intern({Kind::Block, axis});
}
Term Premises::grid(int axis) { return facts_->grid ? constant((*facts_->grid)[axis]) : intern({Kind::Grid, axis}); }

std::optional<std::int64_t> Premises::known(Term term) const {
  return formulas_[index(term)].kind == Kind::Constant ? sampled(term) : std::nullopt;
}

Term Premises::binary(Kind kind, Term a, Term b) {
  if (kind != Kind::Sub && kind != Kind::Divide && (known(a) || (!known(b) && b < a))) std::swap(a, b);
  const Term term = intern({kind, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)});
  const std::optional<std::int64_t> value = sampled(term);
  return known(a) && known(b) && value ? constant(*value) : term;
}

Premises::Sum Premises::as_sum(Term term) const {
  const Formula& formula = formulas_[index(term)];
  const bool adds = formula.kind == Kind::Add;
  const std::int64_t number = known(adds ? static_cast<Term>(formula.right) : term).value_or(kLargestAddend);
  if (std::abs(number) >= kLargestAddend) return {term, 0};
  return {adds ? std::optional(static_cast<Term>(formula.left)) : std::nullopt, number};
}

Term Premises::from_sum(const Sum& sum) {
  const auto& [term, number] = sum;
  if (!term) return constant(number);
  return number == 0 ? *term : binary(Kind::Add, *term, constant(number));
}

Term Premises::add(Term a, Term b) {
  const auto [left, first] = as_sum(a);
  const auto [right, second] = as_sum(b);
  if (left && right) return from_sum({binary(Kind::Add, *left, *right), first + second});
  return from_sum({left ? left : right, first + second});
}

Term Premises::sub(Term a, Term b) {
  const auto [left, first] = as_sum(a);
  const auto [right, second] = as_sum(b);
  if (left == right) return constant(first - second);
  return from_sum({right ? binary(Kind::Sub, left.value_or(constant(0)), *right) : left, first - second});
}

Term Premises::mul(Term a, Term b) {
  if (known(a) == 0 || known(b) == 1) return a;
  return known(b) == 0 || known(a) == 1 ? b : binary(Kind::Mul, a, b);
}

Term Premises::divide(Term a, Term b) { return known(b) == 1 ? a : binary(Kind::Divide, a, b); }

Term Premises::extreme(Kind kind, Term a, Term b) {
  const Sum left = as_sum(a);
  const Sum right = as_sum(b);
  if (left.first != right.first) return binary(kind, a, b);
  return (left.second < right.second) == (kind == Kind::Min) ? a : b;
}

bool Premises::assume_at_most(Term a, Term b) {
  if (!is_at_most(a, b)) return false;
  if (as_sum(a).first != as_sum(b).first) premises_.insert({index(a), index(b)});
  return true;
}

bool Premises::assume_no_overflow(Term term) {
  if (sampled(term) && !known(term)) finite_.insert(term);
  return sampled(term).has_value();
}

rt::Tailoring Premises::finish(std::span<const Term> shape) const {
  std::vector<bool> needed(formulas_.size());
  for (const Term term : shape) needed[index(term)] = true;
  for (const Term term : finite_) needed[index(term)] = true;
  for (const rt::Premise& premise : premises_) needed[premise.low] = needed[premise.high] = true;
  for (std::size_t i = formulas_.size(); i-- > 0;) {
    if (needed[i] && !formulas_[i].is_leaf()) needed[formulas_[i].left] = needed[formulas_[i].right] = true;
  }
  rt::Tailoring tailoring;
  std::vector<std::size_t> numbers(formulas_.size());
  for (std::size_t i = 0; i < formulas_.size(); ++i) {
    if (!needed[i]) continue;
    numbers[i] = tailoring.formulas.size();
    Formula& kept = tailoring.formulas.emplace_back(formulas_[i]);
    if (kept.is_leaf()) continue;
    kept.left = static_cast<std::int64_t>(numbers[kept.left]);
    kept.right = static_cast<std::int64_t>(numbers[kept.right]);
  }
  for (const rt::Premise& premise : premises_)
    tailoring.premises.push_back({numbers[premise.low], numbers[premise.high]});
  if (shape.empty()) return tailoring;
  tailoring.blocks = numbers[index(shape.front())];
  for (const Term term : shape.subspan(1)) tailoring.words.push_back(numbers[index(term)]);
  return tailoring;
}

}  // namespace kukri::analysis
