// A list that any thread may read without a lock while another adds to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <iterator>
#include <utility>

namespace kukri::rt {

/// Items never move or go. Those who add need a lock of their own.
template <class T>
class GrowingList {
  struct Node {
    T item;
    std::atomic<Node*> next = nullptr;
  };

 public:
  struct Iterator {
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    const T& operator*() const { return node->item; }
    Iterator& operator++() {
      node = node->next.load(std::memory_order_acquire);
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
    bool operator==(const Iterator&) const = default;

    const Node* node = nullptr;
  };

  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;
  ~GrowingList() {
    for (Node* node = first_; node != nullptr;) delete std::exchange(node, node->next.load());
  }

  /// The oldest comes first.
  Iterator begin() const { return {first_.load(std::memory_order_acquire)}; }
  Iterator end() const { return {}; }

  const T& add(T item) {
    Node* const node = new Node{std::move(item)};
    std::exchange(last_link_, &node->next)->store(node, std::memory_order_release);
    return node->item;
  }

 private:
  std::atomic<Node*> first_ = nullptr;
  std::atomic<Node*>* last_link_ = &first_;
};

}  // namespace kukri::rt
