// Unknown code may keep a function that it is given, and call it whenever it runs. So the effects of such a function
// are worked out again before each unknown operation, if anything that they depend on has changed.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

namespace kukri::eval {

class EscapedCode {
 public:
  /// An object; a scope and one of its names; or a scope and null, for all its names.
  using Subject = std::pair<const void*, const void*>;

  bool contains(const void* key) const { return pieces_.contains(key); }
  /// Adds a piece of code unless it is there. `visit` works out its effects.
  void add(const void* key, std::function<void()> visit);
  bool is_visiting() const { return current_ != nullptr; }
  /// The piece that is being visited, if there is one, depends on the subject.
  void watch(Subject subject);
  void note_change(Subject subject);
  /// Visits the next piece that is out of date. False if there is none.
  bool visit_next();

 private:
  struct Piece {
    std::function<void()> visit;
    bool is_stale = true;
  };

  std::map<const void*, Piece> pieces_;
  std::map<Subject, std::set<Piece*>> watchers_;
  std::deque<Piece*> stale_;
  Piece* current_ = nullptr;
};

}  // namespace kukri::eval
