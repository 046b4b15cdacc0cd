#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>

namespace pk::detail {

/// A map of bounded size. It keeps at least the `capacity` keys used last, and at most twice that.
/// A reference or pointer to a value lasts until the next call.
template <class Key, class Value>
class RecentMap {
 public:
  explicit RecentMap(std::size_t capacity) : capacity_(capacity) {}

  Value* find(Key key) {
    if (const auto found = young_.find(key); found != young_.end()) return &found->second;
    auto node = old_.extract(key);
    return node ? &add(key, std::move(node.mapped())) : nullptr;
  }

  Value& operator[](Key key) {
    Value* found = find(key);
    return found != nullptr ? *found : add(key, Value{});
  }

  std::size_t size() const { return young_.size() + old_.size(); }

 private:
  Value& add(Key key, Value&& value) {
    if (young_.size() == capacity_) old_ = std::exchange(young_, {});
    return young_.emplace(key, std::move(value)).first->second;
  }

  std::size_t capacity_;
  std::unordered_map<Key, Value> young_;
  std::unordered_map<Key, Value> old_;
};

}  // namespace pk::detail
