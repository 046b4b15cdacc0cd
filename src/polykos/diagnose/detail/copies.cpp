// What is wrong with each copy, if anything.
#include <deque>
#include <unordered_map>

#include <polykos/diagnose/detail/run.hpp>

namespace pk::diagnose::detail {
namespace {

constexpr std::int64_t bulk_bytes = 1 << 20;
/// Bytes a nanosecond of a pinned copy over PCIe 4.
constexpr double usual_pinned_rate = 25;

/// Finds the downloads whose bytes are uploaded again for another device or stream.
class ExchangeFinder {
 public:
  explicit ExchangeFinder(Run& run) : run_(run) {}

  /// Takes the work in the order that the host queued it.
  void see(EventId id) {
    const Event& event = run_[id];
    Lane& lane = lanes_[event.lane];
    ++clock_;
    if (event.kind == EventKind::kernel) lane.last_kernel = clock_;
    if (event.direction == Direction::download) {
      if (downloads_.size() == remembered) downloads_.pop_front();
      downloads_.push_back({id, clock_, lane.last_upload});
    }
    if (event.direction != Direction::upload) return;
    for (const Download& download : downloads_) {
      if (!passes_on(download, event, lane)) continue;
      run_.facts[id].cause = run_.facts[download.id].cause = Cause::host_staged_exchange;
    }
    lane.last_upload = clock_;
  }

 private:
  static constexpr std::size_t remembered = 128;

  struct Lane {
    std::int64_t last_kernel = 0;
    std::int64_t last_upload = 0;
  };
  struct Download {
    EventId id;
    std::int64_t time;
    std::int64_t upload_before;
  };

  bool passes_on(const Download& download, const Event& upload, const Lane& target) {
    const Event& source = run_[download.id];
    if (source.lane == upload.lane || source.end > upload.start) return false;
    // Polykos says which of its copies are staged; the rest only reuse its buffers.
    if (source.is_labelled || upload.is_labelled) return false;
    if (source.process == upload.process && source.host_address != 0 && upload.host_address != 0) {
      // Once both have computed again, the buffer is being reused, not passed on.
      return source.host_address < upload.host_address + upload.bytes &&
             upload.host_address < source.host_address + source.bytes &&
             std::min(lanes_[source.lane].last_kernel, target.last_kernel) < download.time;
    }
    // Equal sizes prove little, so the two must also be halfway through the same round, which a
    // pipeline of upload, kernel and download for one stream after another never is.
    return source.bytes == upload.bytes && lanes_[source.lane].last_kernel < download.time &&
           target.last_kernel > download.upload_before &&
           (source.device != upload.device || run_.contenders[upload.process] == 0);
  }

  Run& run_;
  std::unordered_map<std::int32_t, Lane> lanes_;
  std::deque<Download> downloads_;
  std::int64_t clock_ = 0;
};

void find_exchanges(Run& run) {
  std::vector<std::pair<Nanoseconds, EventId>> order;
  for (EventId id = 0; id < run.size(); ++id) {
    if (run[id].is_staged) run.facts[id].cause = Cause::host_staged_exchange;
    if (run[id].is_for_mpi) run.facts[id].cause = Cause::network;
    if (run[id].is_device_work()) order.emplace_back(run.issue_time(id), id);
  }
  std::ranges::sort(order);
  ExchangeFinder finder(run);
  for (const auto& [time, id] : order) finder.see(id);
}

/// Results are read back in bulk if far more comes down than went up. A program's last download to
/// pinned memory is its answer, and is only at fault if it takes longer than all the kernels.
void find_readbacks(Run& run) {
  double uploaded = 0;
  double downloaded = 0;
  double download_time = 0;
  double kernel_time = 0;
  Nanoseconds last_kernel = run.whole.start;
  std::vector<EventId> large;
  for (EventId id = 0; id < run.size(); ++id) {
    const Event& event = run[id];
    if (event.kind == EventKind::kernel) {
      kernel_time += static_cast<double>(event.duration());
      last_kernel = event.start;
    }
    if (run.facts[id].cause) continue;
    if (event.direction == Direction::upload) uploaded += static_cast<double>(event.bytes);
    if (event.direction != Direction::download || event.bytes < bulk_bytes) continue;
    downloaded += static_cast<double>(event.bytes);
    download_time += static_cast<double>(event.duration());
    large.push_back(id);
  }
  if (downloaded <= 2 * uploaded) return;
  for (const EventId id : large) {
    if (run[id].start < last_kernel || download_time > kernel_time) {
      run.facts[id].cause = Cause::bulk_readback;
    }
  }
}

void find_pageable_copies(Run& run) {
  double pinned_bytes = 0;
  double pinned_time = 0;
  for (EventId id = 0; id < run.size(); ++id) {
    const Event& event = run[id];
    if (event.direction != Direction::upload && event.direction != Direction::download) continue;
    if (event.is_pageable && event.bytes >= small_copy_bytes && !run.facts[id].cause) {
      run.facts[id].cause = Cause::pageable_copy;
    }
    if (!event.is_pageable && event.bytes >= bulk_bytes) {
      pinned_bytes += static_cast<double>(event.bytes);
      pinned_time += static_cast<double>(event.duration());
    }
  }
  if (pinned_time > 0) run.pinned_rate = pinned_bytes / pinned_time;
}

}  // namespace

void study_copies(Run& run) {
  find_exchanges(run);
  find_readbacks(run);
  find_pageable_copies(run);
  for (const Facts& facts : run.facts) {
    if (!facts.cause || facts.issuer == no_event) continue;
    Facts& call = run.facts[facts.issuer];
    if (call.activity == Activity::copy) call.cause = facts.cause;
  }
}

double wasted_share(const Run& run, EventId copy) {
  if (run.facts[copy].cause != Cause::pageable_copy) return 1;
  const double rate =
      static_cast<double>(run[copy].bytes) / static_cast<double>(run[copy].duration());
  return std::max(1 - rate / run.pinned_rate.value_or(std::max(usual_pinned_rate, 2 * rate)), 0.0);
}

}  // namespace pk::diagnose::detail
