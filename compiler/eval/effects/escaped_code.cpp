#include "compiler/eval/effects/escaped_code.hpp"

#include <utility>

namespace kukri::eval {

void EscapedCode::add(const void* key, std::function<void()> visit) {
  const auto [piece, is_new] = pieces_.try_emplace(key, Piece{std::move(visit)});
  if (is_new) stale_.push_back(&piece->second);
}

void EscapedCode::watch(Subject subject) {
  if (current_ != nullptr) watchers_[subject].insert(current_);
}

void EscapedCode::note_change(Subject subject) {
  // Their next visit watches it again.
  const auto entry = watchers_.extract(subject);
  if (entry.empty()) return;
  for (Piece* const piece : entry.mapped()) {
    if (!std::exchange(piece->is_stale, true)) stale_.push_back(piece);
  }
}

bool EscapedCode::visit_next() {
  if (stale_.empty()) return false;
  current_ = stale_.front();
  stale_.pop_front();
  current_->is_stale = false;
  current_->visit();
  current_ = nullptr;
  return true;
}

}  // namespace kukri::eval
