#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail::cupti {

/// Turns CUPTI's activity records into a trace's events.
class Records {
 public:
  explicit Records(Tracer& tracer) : tracer_(tracer) {}

  void write(std::vector<const CUpti_Activity*> records);

 private:
  struct Context {
    std::optional<std::uint32_t> default_stream;
    int slice_sms = 0;  ///< 0 unless it is a green context.
    std::optional<int> device;
  };

  void write_one(const CUpti_Activity& record);
  int device_of(std::uint32_t gpu, std::uint32_t context);
  const std::string& demangled(const char* symbol);
  template <class Record>
  void write_work(const Record& record, DeviceEvent event);
  template <class Record>
  void write_copy(const Record& record, std::optional<int> peer);

  Tracer& tracer_;
  std::map<std::uint32_t, DeviceInfo> gpus_;
  RecentMap<std::uint32_t, Context> contexts_{4096};
  RecentMap<std::uint32_t, int> stream_devices_{4096};
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace pk::detail::cupti
