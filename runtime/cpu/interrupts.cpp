#include "runtime/cpu/interrupts.hpp"

#include <link.h>

#include <algorithm>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <span>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace kukri::rt::cpu {
namespace {

constexpr std::chrono::milliseconds kBetweenChecks{100};
constexpr std::chrono::milliseconds kBetweenSignals{2};
/// It is ignored by default, and few programs have a use for it.
constexpr int kSignal = SIGURG;

struct Escape {
  Interrupts& launch;
  sigjmp_buf point;
};
thread_local Escape* escape = nullptr;

/// Sets `escape` for a scope.
struct Escaping {
  explicit Escaping(Escape* to) : outer(std::exchange(escape, to)) {}
  ~Escaping() { escape = outer; }
  Escaping(const Escaping&) = delete;
  Escaping& operator=(const Escaping&) = delete;

  Escape* outer;
};

[[noreturn]] void leave() { siglongjmp(escape->point, 1); }

/// The code of the program and its libraries. Generated code is all that a worker runs outside it. The math library
/// is left out, since it holds no lock either, and many kernels spend nearly all their time there.
using Ranges = std::vector<std::pair<std::uintptr_t, std::uintptr_t>>;
std::atomic<const Ranges*> host_code = nullptr;

/// A signal's handler cannot ask the loader. One may still be reading an earlier answer, so that is never freed.
void survey_host_code() {
  Ranges found;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* ranges) {
    if (std::string_view(object->dlpi_name).ends_with("/libm.so.6")) return 0;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        static_cast<Ranges*>(ranges)->emplace_back(object->dlpi_addr + segment.p_vaddr, segment.p_memsz);
    }
    return 0;
  };
  dl_iterate_phdr(add, &found);
  if (host_code == nullptr || *host_code != found) host_code = new Ranges(std::move(found));
}

void on_signal(int /*signal*/, siginfo_t* /*info*/, void* interrupted) {
  mcontext_t& registers = static_cast<ucontext_t*>(interrupted)->uc_mcontext;
#ifdef __x86_64__
  auto &instruction = registers.gregs[REG_RIP], &stack = registers.gregs[REG_RSP];
  constexpr int kReturnAddressBytes = 8;
#else
  auto &instruction = registers.pc, &stack = registers.sp;
  constexpr int kReturnAddressBytes = 0;
#endif
  const auto holds = [&](const auto& range) {
    return static_cast<std::uintptr_t>(instruction) - range.first < range.second;
  };
  if (std::ranges::any_of(*host_code, holds)) return;
  // From here on the handler is as free as a function that the kernel had called.
  if (escape == nullptr || !escape->launch.should_stop()) return;
  // Returning into the jump, as if it were called, restores the signal mask and the floating-point modes.
  stack = stack / 16 * 16 - kReturnAddressBytes;
  instruction = reinterpret_cast<std::uintptr_t>(&leave);
}

/// False if the host handles the signal itself. A launch can then be stopped only between blocks.
bool claim_signal() {
  struct sigaction action{};
  sigaction(kSignal, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return action.sa_sigaction == on_signal;
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigemptyset(&action.sa_mask);
  return sigaction(kSignal, &action, nullptr) == 0;
}

}  // namespace

/// Never destroyed, since its thread outlives main.
class Sentry {
 public:
  Sentry(pthread_t thread, void (*check)()) : thread(thread), check(check) {}

  /// False for a launch that `check` itself makes.
  bool begin(Interrupts& launch) {
    if (launch_.load(std::memory_order_relaxed) != nullptr) return false;
    if (!std::exchange(has_thread_, true)) start();
    launch_.store(&launch, std::memory_order_release);
    ++launches_;
    launches_.notify_one();
    return true;
  }

  void end() {
    const std::lock_guard lock(mutex_);
    launch_.store(nullptr, std::memory_order_relaxed);
  }

  /// For the pool's threads, which never end.
  void add_worker() {
    thread_local bool is_known = false;
    if (std::exchange(is_known, true)) return;
    const std::lock_guard lock(mutex_);
    workers_.push_back(pthread_self());
  }

  const pthread_t thread;
  void (*const check)();

 private:
  void start() {
    try {
      std::thread([this] { watch(); }).detach();
    } catch (const std::system_error&) {
      return;  // Launches run to their end.
    }
  }

  [[noreturn]] void watch() {
    while (true) {
      const unsigned seen = launches_;
      std::this_thread::sleep_for(kBetweenChecks);
      if (!ask_for_check(seen)) {
        launches_.wait(seen);
        continue;
      }
      do {
        std::this_thread::sleep_for(kBetweenSignals);
        survey_host_code();
      } while (signal_stragglers());
    }
  }

  /// Returns whether that launch is still running.
  bool ask_for_check(unsigned number) {
    const std::lock_guard lock(mutex_);
    Interrupts* const launch = launch_;
    if (launch == nullptr || launches_ != number) return false;
    auto running = Interrupts::State::Running;
    launch->state_.compare_exchange_strong(running, Interrupts::State::CheckIsDue);
    return true;
  }

  /// Returns whether there were any.
  bool signal_stragglers() {
    const std::lock_guard lock(mutex_);
    const Interrupts* const launch = launch_;
    if (launch == nullptr || launch->state_ == Interrupts::State::Running || !claim_signal()) return false;
    pthread_kill(thread, kSignal);
    if (launch->state_ != Interrupts::State::Stopping) return true;
    for (const pthread_t worker : workers_) pthread_kill(worker, kSignal);
    return true;
  }

  std::mutex mutex_;  // A launch cannot end while it is held.
  std::atomic<Interrupts*> launch_ = nullptr;
  std::atomic<unsigned> launches_ = 0;
  std::vector<pthread_t> workers_;
  bool has_thread_ = false;
};

namespace {

std::atomic<Sentry*> current = nullptr;

}  // namespace

void allow_interrupts(pthread_t thread, void (*check)()) {
  if (current.exchange(new Sentry(thread, check)) != nullptr) return;
  pthread_atfork(nullptr, nullptr, [] { current = new Sentry(pthread_self(), current.load()->check); });
}

Interrupts::Interrupts() {
  Sentry* const sentry = current.load(std::memory_order_acquire);
  if (sentry != nullptr && sentry->thread == pthread_self() && sentry->begin(*this)) sentry_ = sentry;
}

Interrupts::~Interrupts() {
  if (sentry_ != nullptr) sentry_->end();
}

void Interrupts::run(const std::function<void()>& work) {
  if (sentry_ == nullptr) return work();
  if (sentry_->thread != pthread_self()) sentry_->add_worker();
  Escape here{*this};
  const Escaping escaping(&here);
  if (sigsetjmp(here.point, 0) == 0) work();
}

bool Interrupts::attend() {
  if (state_ == State::CheckIsDue && sentry_->thread == pthread_self()) {
    const Escaping none(nullptr);  // The host's code may itself be generated.
    state_ = State::Running;
    try {
      sentry_->check();
    } catch (...) {
      reason_ = std::current_exception();
      state_ = State::Stopping;
    }
  }
  return state_ == State::Stopping;
}

}  // namespace kukri::rt::cpu
