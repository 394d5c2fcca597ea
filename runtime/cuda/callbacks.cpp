#include "runtime/cuda/callbacks.hpp"

#include <atomic>
#include <kukri/error.hpp>
#include <memory>

#include "runtime/cuda/driver.hpp"
#include "runtime/support/stacks.hpp"

namespace kukri::rt::cuda {
namespace {

using Callback = std::function<void(int)>;

constexpr std::size_t kStackBytes = std::size_t{8} << 20;

thread_local bool is_running = false;
std::atomic<int> unfinished = 0;

void on_turn(StreamHandle /*stream*/, Result status, void* handed) {
  const auto run = [&] {
    is_running = true;
    std::unique_ptr<Callback> callback(static_cast<Callback*>(handed));
    (*callback)(status);
    callback.reset();
    is_running = false;
  };
  try {
    // On the driver's own thread even a question about the context may be refused.
    run_on_stack(kStackBytes, run);
  } catch (const Error&) {
    run();
  }
  --unfinished;
}

}  // namespace

void add_callback(StreamHandle stream, Callback callback) {
  auto* const handed = new Callback(std::move(callback));
  ++unfinished;
  const Result result = driver().cuStreamAddCallback(stream, on_turn, handed, 0);
  if (result == kSuccess) return;
  --unfinished;
  delete handed;
  refuse(result, "cuStreamAddCallback");
}

void call_when_graph_ends(StreamHandle stream, std::function<void()> function) {
  using Function = std::function<void()>;
  const auto call = [](void* handed) { (*std::unique_ptr<Function>(static_cast<Function*>(handed)))(); };
  auto* const handed = new Function(std::move(function));
  UserObjectHandle object = nullptr;
  if (const Result made = driver().cuUserObjectCreate(&object, handed, call, 1, kUserObjectNoSync); made != kSuccess) {
    call(handed);
    refuse(made, "cuUserObjectCreate");
  }
  int status = 0;
  GraphHandle graph = nullptr;
  // A capture that has been ruined has no graph, and the work that follows will say so.
  if (driver().cuStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, nullptr, nullptr) != kSuccess ||
      graph == nullptr || driver().cuGraphRetainUserObject(graph, object, 1, kUserObjectMove) != kSuccess)
    KUKRI_CUDA(cuUserObjectRelease, object, 1);
}

bool is_in_callback() { return is_running; }
bool has_callbacks() { return unfinished > 0; }

}  // namespace kukri::rt::cuda
