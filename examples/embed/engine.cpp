// A particle engine whose user writes the force laws, in a file that is loaded again whenever it changes.
//
//   engine [LAWS.py] [FRAMES]
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <kukri/kukri.hpp>

// CMakeLists.txt defines it.
#ifndef FOLDER
#define FOLDER "."
#endif

namespace {

// A launch compares these with the classes of the same names in engine.py.
struct Particle {
  float position[3], velocity[3];
  float mass;
};

struct Settings {
  float step, softening;
};

constexpr int kCount = 1024, kStepsPerFrame = 10;

void show(const std::vector<kukri::SourceError::Diagnostic>& diagnostics) {
  for (const auto& each : diagnostics) {
    std::cout << each.file << ':' << each.line << (each.is_warning ? ": warning: " : ": error: ") << each.message
              << '\n';
    if (!each.help.empty()) std::cout << "  " << each.help << '\n';
  }
}

/// The user's laws, as they were when their file last had no error.
class Laws {
 public:
  Laws(kukri::Module engine, const std::string& path) : engine_(std::move(engine)), path_(path), stamps_{{path, {}}} {
    reload();
  }

  const std::optional<kukri::ModuleValue>& current() const { return laws_; }

  void reload_if_changed() {
    if (std::ranges::any_of(stamps_, [](const auto& each) { return stamp_of(each.first) != each.second; })) reload();
  }

 private:
  static std::filesystem::file_time_type stamp_of(const std::string& path) {
    std::error_code absent;
    return std::filesystem::last_write_time(path, absent);
  }

  void reload() {
    for (auto& [path, stamp] : stamps_) stamp = stamp_of(path);
    try {
      const auto user = kukri::Module::from_file(path_);
      for (const std::string& path : user.files()) stamps_.try_emplace(path, stamp_of(path));
      // The old laws' code is unloaded here.
      laws_ = engine_.check(user.evaluate("LAWS"), "float32(float32, float32)");
      std::cout << "loaded " << path_ << '\n';
    } catch (const kukri::SourceError& error) {
      show(error.diagnostics());
      for (const auto& each : error.diagnostics()) stamps_.try_emplace(each.file, stamp_of(each.file));
    }
  }

  kukri::Module engine_;
  std::string path_;
  std::map<std::string, std::filesystem::file_time_type> stamps_;
  std::optional<kukri::ModuleValue> laws_;
};

Particle on_spiral(int i) {
  const float turn = 0.1F * static_cast<float>(i);
  const float height = static_cast<float>(i) / kCount - 0.5F;
  return {{std::cos(turn), std::sin(turn), height}, {}, 1.0F / kCount};
}

double mean_radius(const kukri::PinnedBuffer<Particle>& particles) {
  double total = 0;
  for (const Particle& each : particles) total += std::hypot(each.position[0], each.position[1], each.position[2]);
  return total / kCount;
}

int run(const std::string& path, int frames) {
  const kukri::Device device;
  const kukri::Stream stream(device);
  const auto engine = kukri::Module::from_file(FOLDER "/engine.py");
  const kukri::Kernel pull = engine.kernel("pull");
  const kukri::Kernel advance = engine.kernel("advance");
  Laws laws(engine, path);
  if (!laws.current()) return 1;

  const kukri::PinnedBuffer<Particle> seen(device, kCount);
  for (int i = 0; i < kCount; ++i) seen[i] = on_spiral(i);
  const kukri::Buffer<Particle> particles(device, kCount);
  particles.copy_from(seen, stream);
  const kukri::Buffer<float> memory(device, 3 * kCount);
  const auto forces = kukri::Argument::device(memory.data(), {kCount, 3});
  const Settings settings = {.step = 0.001F, .softening = 0.1F};
  const kukri::Launch shape = {.grid = kCount / 128, .block = 128, .stream = stream};
  advance.compile(device, shape, {particles, forces, settings});

  std::cout << "running on " << device.name() << '\n';
  for (int frame = 1; frame <= frames; ++frame) {
    laws.reload_if_changed();
    // So that no timing includes a compilation.
    pull.compile(device, shape, {forces, particles, settings, *laws.current()});
    show(engine.take_warnings());
    std::vector<kukri::Event> marks = {stream.record()};
    for (int step = 0; step < kStepsPerFrame; ++step) {
      pull.launch(device, shape, {forces, particles, settings, *laws.current()});
      marks.push_back(stream.record());
      advance.launch(device, shape, {particles, forces, settings});
      marks.push_back(stream.record());
    }
    particles.copy_to(seen, stream);
    stream.synchronize();
    double times[2] = {};
    for (std::size_t i = 1; i < marks.size(); ++i)
      times[i % 2] += marks[i].milliseconds_since(marks[i - 1]) / kStepsPerFrame;
    std::cout << "frame " << frame << ": radius " << mean_radius(seen) << ", pull " << times[1] << " ms, advance "
              << times[0] << " ms\n"
              << std::flush;
  }
  return 0;
}

}  // namespace

int main(int count, char** words) {
  try {
    return run(count > 1 ? words[1] : FOLDER "/laws.py", count > 2 ? std::stoi(words[2]) : 5);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
