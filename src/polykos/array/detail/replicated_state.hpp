#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/resource.hpp>

namespace pk::detail {

/// A table or a scalar of any type, with a copy on every device. Its bytes start unspecified.
class ReplicatedState final : public Resource {
 public:
  ReplicatedState(const Group& group, const std::string& name, Index count, Index element_bytes);

  Index count() const { return count_; }
  Index element_bytes() const { return element_bytes_; }
  Index bytes() const { return count_ * element_bytes_; }
  Region region(DeviceId device) const;
  /// Tells its memory from any other's.
  const void* address() const { return storage_.copies.front().get(); }

  /// For a table of several dimensions, whose slowest one has these.
  void set_rows(Index rows) { rows_ = rows; }

  void zero();
  void upload(const void* values, Index count);
  /// Waits for the first local device's copy.
  void download(void* values);

  /// Where the kernel that is about to write the first local device's copy should also leave the
  /// value, which saves the host a copy. Null where there is no such place.
  BufferPtr mirror() const;
  /// Call once that kernel is queued. If it is the only one, the other devices fetch the value
  /// when they first need it.
  void mark_mirrored(bool is_on_first_only);

  void prepare() const override;
  Window window(const ViewSpec& spec, DeviceId device, Interval rows) const override;
  void mark_written() override { is_mirrored_ = false; }

 private:
  Index count_;
  Index rows_ = count_;
  Index element_bytes_;
  ReplicatedStorage storage_;
  bool is_mirrored_ = false;
  mutable bool is_on_first_only_ = false;
};

}  // namespace pk::detail
