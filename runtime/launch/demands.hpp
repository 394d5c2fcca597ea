// What a kernel's derivative needs of its launches, to be right.
#pragma once

#include <cstdint>
#include <kukri/launch.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kukri::rt {

class Device;
class WordLayout;

struct Demand {
  enum class Kind : std::uint8_t {
    Apart,        ///< The two arrays share no element.
    SameShape,    ///< They have one shape.
    SameStrides,  ///< Likewise.
    Unrepeated,   ///< No axis of the first has a stride of 0.
    Copied,       ///< The kernel zeroes elements of the first as it uses them, so it is given a copy.
    OneThread,    ///< `first` is an axis of the launch, along which there is only one.
  };

  Kind kind = Kind::Apart;
  std::size_t first = 0, second = 0;  ///< The words of the arrays' addresses.
  std::string refusal;
};

using Demands = std::vector<Demand>;

/// Throws the refusal of the first that the launch does not meet.
void check_demands(const Demands& demands, const WordLayout& layout, const Launch& launch,
                   std::span<const std::uint64_t> words);

/// Has the words point at copies of the arrays that are to be copied, for as long as it lives.
class DemandedCopies {
 public:
  DemandedCopies(const Demands& demands, const WordLayout& layout, Device& device, void* stream,
                 std::span<std::uint64_t> words);
  DemandedCopies(const DemandedCopies&) = delete;
  DemandedCopies& operator=(const DemandedCopies&) = delete;
  ~DemandedCopies();

 private:
  struct Copy {
    std::uint64_t* word;
    std::uint64_t original, moved;
    std::shared_ptr<std::byte> room;
  };

  std::vector<Copy> copies_;
};

}  // namespace kukri::rt
