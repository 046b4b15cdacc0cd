#pragma once

#include <functional>
#include <map>
#include <string>

namespace pk::detail {

/// Which kernels were seen to change which of the fields that they may write.
class UnchangedFields {
 public:
  struct Record {
    long launches = 0;
    bool has_changed = false;
  };

  /// It stays in place until `report`.
  Record& of(const std::string& kernel, const std::string& field) { return all_[kernel][field]; }
  /// Gives a line for each kernel that has fields which it never changed, and starts anew.
  void report(const std::function<void(const std::string&)>& warn);

 private:
  std::map<std::string, std::map<std::string, Record>> all_;
};

}  // namespace pk::detail
