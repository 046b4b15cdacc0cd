// How a launch finds a functor's views, and points them at a device.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

/// Lists the views, and blanks the copies so that only the functor's other values remain.
class ViewCollector final : Binder {
 public:
  explicit ViewCollector(bool is_for_kernel) : Binder(is_for_kernel) { found.reserve(16); }
  /// With repetitions, in the order of the copies.
  std::vector<ViewSpec> found;

 private:
  void bind(Binding& copy) override {
    found.push_back(copy.spec);
    copy = {};
  }
};

/// Whether a plain View or Field has this mode.
bool is_plain(Mode mode) { return mode <= Mode::field; }

Fault fault_of(const ViewSpec& spec) {
  if (spec.plan != 0) return Fault::not_a_ghost;
  if (is_field(spec.mode)) return Fault::beyond_halo;
  if (spec.mode == Mode::add) return Fault::added_too_far;
  return spec.mode == Mode::add_anywhere ? Fault::out_of_range : Fault::foreign_row;
}

}  // namespace

ViewSpec* list_specs(const AnyFunctor& view, ViewSpec* next) {
  ViewCollector collector(true);
  view.copy(view.object, nullptr, nullptr);
  return std::ranges::copy(collector.found, next).out;
}

Launch::Launch(const Group& group, std::string label, Kind kind, const Box& box,
               const AnyFunctor& functor, Index rows_per_team, const Placement& placement)
    : group_(*Internals::state(group)),
      label_(std::move(label)),
      kind_(kind),
      box_(box),
      placement_(placement),
      listed_(functor.listed) {
  CapturedWords words = survey(functor);
  if (kind_ != Kind::per_device && group_.checks_captures()) refuse_pointers(words);
  const bool holds_boxes = std::ranges::any_of(
      uses_, [](const Use& use) { return use.array != nullptr && use.array->shape().is_boxes(); });
  if (holds_boxes) require_fit_for_boxes();
  if (is_split()) only_on_ = only_device();
  for (const Use& use : uses_) check(use);
  if (box_.split < 0 && (!is_split() || only_on_)) box_.split = 0;
  if (is_split() && holds_boxes) {
    follow_boxes();
  } else if (is_split()) {
    resolve_box();
    partition_ = &common_partition(rows_per_team);
    box_.rows().end = std::min(box_.rows().end, partition_->rows());
  } else if (placement_.is_masked) {
    resolve_box();
  }
  is_anchored_ = is_split() && may_anchor();

  call_hooks(&KernelHooks::before);
  if (group_.step() != nullptr) {
    Call call{label_, {}, std::move(words)};
    for (const Use& use : uses_) call.arguments.push_back(use.resource->as_argument());
    for (const Interval along : box_.along) {
      call.words.insert(call.words.end(), {along.begin, along.end});
    }
    call.words.emplace_back(box_.split);
    group_.note(std::move(call));
  }
  for (const Use& use : uses_) {
    use.resource->prepare();
    const bool reads_own = use.spec.mode == Mode::read || use.spec.mode == Mode::read_write;
    if (use.array == nullptr) continue;
    if (reads_own) use.array->poison_stale_halos();
    if (use.spec.mode == Mode::read_with_halo) meets_exchange_ |= use.array->mark_halo_read();
    if (writes(use.spec.mode)) meets_exchange_ |= use.array->halo().width > 0;
  }
  for (const Use& use : uses_) {
    if (writes(use.spec.mode)) use.resource->mark_written();
  }
  watch_listed_reads(false);
}

Launch::~Launch() noexcept(false) {
  if (std::uncaught_exceptions() > 0) return;
  if (!checksums_.empty()) watch_listed_reads(true);
  call_hooks(&KernelHooks::after);
}

bool Launch::has_adding_views() const {
  return std::ranges::any_of(uses_, [](const Use& use) { return adds(use.spec.mode); });
}

ViewSpec Launch::granted(const ViewSpec& member) const {
  if (listed_.empty() || std::ranges::find(listed_, member) != listed_.end()) return member;
  for (const ViewSpec& listed : listed_) {
    if (listed.resource == member.resource && is_plain(listed.mode) && is_plain(member.mode) &&
        writes(member.mode)) {
      return listed;
    }
  }
  const auto entry = group_.resources().find(member.resource);
  const bool is_table = entry != group_.resources().end() && entry->second->as_array() == nullptr;
  const bool reads = member.mode == Mode::read || member.mode == Mode::const_field;
  return is_table && reads ? member : ViewSpec{};
}

CapturedWords Launch::survey(const AnyFunctor& functor) {
  Index items = 1;
  for (const Interval along : box_.along) items *= along.size();
  const bool wants_key =
      !functor.is_opaque && kind_ != Kind::per_device && group_.calls().takes(items, waits());
  const bool wants_words = wants_key || group_.step() != nullptr || group_.checks_captures();
  const std::size_t count = wants_words ? (functor.size + 7) / 8 : 0;
  std::vector<std::uint64_t> first(count);
  std::vector<std::uint64_t> second(count);
  ViewCollector collector(kind_ != Kind::per_device);
  functor.copy(functor.object, count > 0 ? first.data() : nullptr, second.data());

  uses_.reserve(collector.found.size());
  for (const ViewSpec& member : collector.found) {
    const ViewSpec spec = granted(member);
    if (spec.resource == 0) continue;
    const auto entry = group_.resources().find(spec.resource);
    if (entry == group_.resources().end()) {
      throw UsageError(fmt::format(
          "kernel '{}' holds a view of something that is on another group or no longer exists; a "
          "view does not keep its array, scalar or plan alive",
          label_));
    }
    auto use = std::ranges::find(uses_, spec, &Use::spec);
    if (use == uses_.end()) {
      use = uses_.insert(use, {entry->second, entry->second->as_array(), spec});
    }
    use->could_write |= writes(member.mode) && !writes(spec.mode);
  }
  CapturedWords words(count);
  for (std::size_t k = 0; k < count; ++k) {
    if (first[k] == second[k]) words[k] = first[k];
  }
  if (wants_key) begin_key(words, collector.found);
  return words;
}

void Launch::begin_key(const CapturedWords& words, std::span<const ViewSpec> members) {
  key_.reserve(words.size() + 3 * members.size() + label_.size() + 32);
  key_.insert(key_.end(), {label_.size(), words.size(), members.size()});
  key_.insert(key_.end(), label_.begin(), label_.end());
  for (const auto& word : words) key_.push_back(word.value_or(0));
  for (const ViewSpec& member : members) {
    const ViewSpec spec = granted(member);
    const auto use = std::ranges::find(uses_, spec, &Use::spec);
    // Scalars come and go, but they reuse their memory.
    const auto* table =
        use != uses_.end() ? dynamic_cast<ReplicatedState*>(use->resource) : nullptr;
    key_.insert(key_.end(), {table != nullptr ? key_word(table->address()) : spec.resource,
                             spec.plan, static_cast<std::uint64_t>(spec.mode)});
  }
}

void Launch::run_keyed(CallKey key, const std::function<void()>& emit) const {
  if (key.empty()) return emit();
  key.insert(key.end(), key_.begin(), key_.end());
  for (const Interval along : box_.along) {
    key.push_back(along.begin);
    key.push_back(along.end);
  }
  key.push_back(2 * box_.split + (box_.is_left ? 1 : 0));
  key.push_back(only_on_ ? only_on_->index + 1 : 0);
  key.push_back(placement_.is_masked ? 1 : 0);
  group_.calls().run(std::move(key), waits(), emit);
}

const Window& Launch::window(const Use& use, const Segment& segment) const {
  const DeviceId device = segment.queue.device;
  if (adds(use.spec.mode)) return use.sums[device.index].window;
  if (use.windowed.queue.device == device && use.windowed.rows == segment.rows) return use.window;
  use.windowed = segment;
  if (use.spec.is_box()) return use.window = window_in_boxes(use, segment);
  const bool takes_shard = use.array != nullptr &&
                           (kind_ == Kind::per_device || (use.array->partition().is_ragged() &&
                                                          is_split() && !partition_->is_ragged()));
  use.window = use.resource->window(use.spec, device,
                                    takes_shard ? use.array->partition().rows_of(device)
                                                : segment.rows.intersection(box_.rows()));
  return use.window;
}

void Launch::SegmentBinder::bind(Binding& copy) {
  GroupState& group = launch_.group_;
  const auto watch = [&](Fault fault) {
    const auto entry = group.resources().find(copy.spec.resource);
    if (entry == group.resources().end()) return;
    copy.report = group.checker().report();
    copy.site = group.checker().site(launch_.label_, entry->second->name(), fault);
  };
  const auto use = std::ranges::find(launch_.uses_, launch_.granted(copy.spec), &Use::spec);
  last_use_ = use == launch_.uses_.end() ? nullptr : &*use;
  if (last_use_ == nullptr) return watch(Fault::unlisted);
  const Window& window = launch_.window(*use, segment_);
  copy.origin = window.origin;
  copy.rows = window.rows;
  copy.pitch = window.pitch;
  if ((is_field(use->spec.mode) && use->array != nullptr) || use->spec.is_box()) {
    copy.spec.has_corners = use->array->halo().corners;
    copy.spec.is_masked = launch_.placement_.is_masked || launch_.placement_.wraps;
    copy.spec.only_wraps = !launch_.placement_.is_masked;
    const Interval own = use->array->decomposition().part(segment_.queue.device, 0);
    copy.copies_below = static_cast<int>(own.begin - window.rows.begin);
    copy.copies_above = static_cast<int>(window.rows.end - own.end);
  }
  const bool is_adding = adds(use->spec.mode);
  if (is_adding) copy.team = use->sums[segment_.queue.device.index].team;
  // Rows that come from the data are checked in every build.
  if (group.checks_indices() || is_adding || use->spec.plan != 0) watch(fault_of(use->spec));
}

std::vector<Access> Launch::accesses(const Segment& segment) const {
  std::vector<Access> all;
  all.reserve(uses_.size() + 4);
  for (const Use& use : uses_) {
    all.push_back(
        {window(use, segment).region, writes(use.spec.mode) ? Usage::write : Usage::read});
  }
  return all;
}

}  // namespace pk::detail
