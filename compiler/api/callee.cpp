#include "compiler/api/callee.hpp"

#include <utility>

namespace kukri::api {

Source::~Source() {
  for (const std::weak_ptr<Host>& each : hosts_) {
    if (const std::shared_ptr<Host> host = each.lock()) host->forget(*this);
  }
}

void Source::add_host(const std::weak_ptr<Host>& host) {
  const std::lock_guard lock(mutex_);
  std::erase_if(hosts_, [](const std::weak_ptr<Host>& each) { return each.expired(); });
  hosts_.insert(host);
}

void Warnings::add(const std::vector<Diagnostic>& found) {
  constexpr std::size_t kMost = 256;
  const std::lock_guard lock(mutex_);
  for (const Diagnostic& each : found) {
    const auto is_same = [&](const Diagnostic& old) { return old.place == each.place && old.message == each.message; };
    if (std::ranges::any_of(kept_, is_same)) continue;
    if (kept_.size() == kMost) kept_.erase(kept_.begin());
    kept_.push_back(each);
  }
}

std::vector<Diagnostic> Warnings::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(kept_, {});
}

}  // namespace kukri::api
