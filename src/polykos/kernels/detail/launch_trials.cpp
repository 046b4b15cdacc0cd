// Whether a masked kernel's results depend on elements that its device lacks. Simulated devices run
// it with a high and with a low value in their place, undo that, and compare the three results.
#include <algorithm>
#include <cstring>
#include <utility>

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

using Bytes = std::vector<std::byte>;

struct Tried {
  /// With the halos, in which a trial leaves its stand-ins.
  Region all;
  /// What the device answers for. It is empty for a field that is only read.
  Window own;
  int site = 0;
};

Bytes bytes_of(const Region& region) {
  Bytes bytes(region.total_size());
  for (Index plane = 0; plane < region.planes && region.size() > 0; ++plane) {
    std::memcpy(&bytes[plane * region.size()], region.data() + plane * region.pitch, region.size());
  }
  return bytes;
}

void restore(const Region& region, const Bytes& bytes) {
  for (Index plane = 0; plane < region.planes && region.size() > 0; ++plane) {
    std::memcpy(region.data() + plane * region.pitch, &bytes[plane * region.size()], region.size());
  }
}

void run_trials(const std::vector<Tried>& fields, IndexReport& report,
                const std::function<void()>& kernel) {
  std::vector<Bytes> before;
  before.reserve(fields.size());
  for (const Tried& field : fields) before.push_back(bytes_of(field.all));
  std::vector<Bytes> first;
  using StandIn = IndexReport::StandIn;
  for (const StandIn stand_in : {StandIn::high, StandIn::low, StandIn::poison}) {
    report.stand_in = stand_in;
    kernel();
    for (std::size_t k = 0; k < fields.size(); ++k) {
      const Window& own = fields[k].own;
      const Bytes result = bytes_of(own.region);
      if (first.size() == k) first.push_back(result);
      if (result == first[k]) continue;
      const Index at = std::ranges::mismatch(result, first[k]).in1 - result.begin();
      const Index row = at % own.region.size() / (own.region.size() / own.rows.size());
      report.file(fields[k].site, IndexReport::row, own.rows.begin + row, {});
    }
    for (std::size_t k = 0; k < fields.size() && stand_in != StandIn::poison; ++k) {
      restore(fields[k].all, before[k]);
    }
  }
}

}  // namespace

Work Launch::with_trials(const Segment& segment, Work kernel) const {
  if (!placement_.is_masked || !group_.is_simulated() || group_.size() == 1) return kernel;
  const DeviceId device = segment.queue.device;
  std::vector<Tried> fields;
  for (const Use& use : uses_) {
    const bool is_written = writes(use.spec.mode);
    if (!is_written && (use.array == nullptr || !is_field(use.spec.mode))) continue;
    const Interval rows =
        use.array != nullptr ? use.array->partition().rows_of(device) : Interval{};
    fields.push_back({window(use, segment).region,
                      is_written ? use.resource->window({}, device, rows) : Window{},
                      group_.checker().site(label_, use.resource->name(), Fault::lacked_rows)});
  }
  return [fields, report = group_.checker().report(), kernel = std::move(kernel)](
             const Space& space) { run_trials(fields, *report, [&] { kernel(space); }); };
}

}  // namespace pk::detail
