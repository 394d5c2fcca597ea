// The disk cache: bytes, kept under a digest of everything that they were made from. Nothing here fails: an entry
// that cannot be read or written is made again.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>

namespace kukri::jit {

/// Gathers what a result depends on, so that no two different sequences give the same bytes.
class CacheKey {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void add_one(const T& part) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&part), sizeof part);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      add_one(std::string_view(part).size());
      bytes_.append(part);
    } else {
      add_one(part.size());
      for (const auto& item : part) add_one(item);
    }
  }

  std::string bytes_;
};

struct CacheSettings {
  enum class Use : std::uint8_t { Never, WhenAsked, Always };

  /// Reads the environment. Throws for a setting that makes no sense.
  explicit CacheSettings(std::string chosen_folder = {});

  /// `asked` is a kernel's `cache=True`.
  bool is_on(bool asked) const { return use == Use::Always || (asked && use == Use::WhenAsked); }

  Use use = Use::WhenAsked;
  std::string folder;
  std::int64_t limit = std::int64_t{512} << 20;
};

/// For kukri's own programs. One that embeds the library writes no file unasked.
void turn_cache_on_by_default();

struct CacheCounts {
  std::atomic<int> hits = 0, misses = 0;
};

/// The bytes kept under `key`, or else what `make` gives, which are then kept. The compiler's build joins the key.
std::string cached(const CacheSettings& settings, const CacheKey& key, const std::function<std::string()>& make);
std::optional<std::string> find_cached(const CacheSettings& settings, const CacheKey& key);
void keep_cached(const CacheSettings& settings, const CacheKey& key, const std::string& bytes);

}  // namespace kukri::jit
