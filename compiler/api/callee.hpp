// The code that is compiled for one function. What it has for the values of other modules, its guests, is kept apart
// for each set of those, and goes when one of them does. So a host can reload them for ever.
#pragma once

#include <set>

#include "compiler/api/structs.hpp"
#include "compiler/jit/module.hpp"

namespace kukri::api {

class Source;

class Host {
 public:
  virtual ~Host() = default;
  virtual void forget(const Source& guest) = 0;
};

/// A module for as long as the caller has a handle to it, or to anything from it.
class Source {
 public:
  explicit Source(std::shared_ptr<jit::Module> module) : module(std::move(module)) {}
  ~Source();
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  void add_host(const std::weak_ptr<Host>& host);

  const std::shared_ptr<jit::Module> module;

 private:
  rt::ShortMutex mutex_;
  std::set<std::weak_ptr<Host>, std::owner_less<>> hosts_;
};

/// In order of their addresses.
using Guests = std::vector<Source*>;

/// The latest of the warnings that nobody has taken yet, each once.
class Warnings {
 public:
  void add(const std::vector<Diagnostic>& found);
  std::vector<Diagnostic> take();

 private:
  rt::ShortMutex mutex_;
  std::vector<Diagnostic> kept_;
};

inline jit::Kernel& subject_of(jit::Kernel& kernel) { return kernel; }
template <class Code>
jit::Kernel& subject_of(Code& code) {
  return code.subject();
}

/// `Code` is a jit::Kernel or a rows::Function. Safe to use from many threads.
template <class Code>
class Callee final : public Host, public std::enable_shared_from_this<Callee<Code>> {
 public:
  Callee(std::shared_ptr<jit::Module> module, const std::shared_ptr<values::Function>& function)
      : module_(std::move(module)), layouts(function), own(function, module_->options()) {}

  /// Code that `lasts` stays as long as this does, as a CUDA graph needs.
  std::shared_ptr<Code> with(const Guests& guests, bool lasts) {
    std::shared_ptr<Visit> visit = visit_of(guests);
    const std::lock_guard lock(mutex_);
    if (lasts) lasting_.insert(visit);
    return {visit, &visit->code};
  }

  void forget(const Source& guest) override {
    std::vector<std::shared_ptr<Visit>> ended;  // Each waits for its compilations, so it outlives the lock.
    const std::lock_guard lock(mutex_);
    std::erase_if(visits_, [&](const auto& each) {
      if (std::ranges::count(each.first, &guest) == 0) return false;
      warnings.add(subject_of(ended.emplace_back(each.second)->code).take_warnings());
      return true;
    });
  }

  /// Its own first.
  std::vector<std::shared_ptr<Code>> all() {
    std::vector<std::shared_ptr<Code>> codes = {{this->shared_from_this(), &own}};
    const std::lock_guard lock(mutex_);
    for (const auto& [guests, visit] : visits_) codes.emplace_back(visit, &visit->code);
    return codes;
  }

  std::vector<Diagnostic> take_warnings() {
    for (const std::shared_ptr<Code>& code : all()) warnings.add(subject_of(*code).take_warnings());
    return warnings.take();
  }

 private:
  struct Visit {
    Visit(const std::shared_ptr<values::Function>& function, const Options& options) : code(function, options) {}

    std::vector<std::shared_ptr<jit::Module>> modules;  // They outlive the code, which holds their values.
    Code code;
  };

  std::shared_ptr<Visit> visit_of(const Guests& guests) {
    if (const std::lock_guard lock(mutex_); visits_.contains(guests)) return visits_.at(guests);
    const auto visit = std::make_shared<Visit>(subject_of(own).function(), module_->options());
    for (Source* const guest : guests) {
      visit->modules.push_back(guest->module);
      guest->add_host(this->weak_from_this());
    }
    const std::lock_guard lock(mutex_);
    return visits_.try_emplace(guests, visit).first->second;
  }

  std::shared_ptr<jit::Module> module_;

 public:
  Layouts layouts;
  Warnings warnings;
  Code own;  ///< For launches that have no guests.

 private:
  rt::ShortMutex mutex_;
  std::map<Guests, std::shared_ptr<Visit>> visits_;
  std::set<std::shared_ptr<Visit>> lasting_;
};

}  // namespace kukri::api
