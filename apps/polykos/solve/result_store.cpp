#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include <polykos/io/checkpoint.hpp>
#include <polykos/solve/result_store.hpp>
#include <polykos/solve/solution_message.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::solve::detail {
namespace {

using workload::detail::bytes_of;
using workload::detail::SegmentParts;

/// A segment holds, for each right-hand side, this, x and an EntryTail.
struct Entry {
  Index task = 0;
  Status status = Status::interrupted;
  Method method = Method::automatic;
  Index iterations = 0;
  double residual = 0;
  Index rows = 0;
};

/// A segment that ends without one has these values.
struct EntryTail {
  Preconditioner preconditioner = Preconditioner::jacobi;
  std::int32_t is_matrix = 0;
};

/// In the segment of a spread solve that was stopped, this follows the Entry, and the parts of a
/// SpreadProgress follow this.
struct PauseSizes {
  static constexpr Index known_layout = 1;
  Index layout = known_layout;
  Index states = 0;
  Index x = 0;
  Index projected = 0;
  Index vectors = 0;
};

static_assert(sizeof(Entry) == 40 && sizeof(EntryTail) == 8, "the checkpoint format fixes these");
static_assert(sizeof(State) == 144, "raise PauseSizes::known_layout when State or Vector changes");

const char* advice_for(const Outcome& outcome) {
  if (!std::isfinite(outcome.residual)) return "the numbers overflowed float64; rescale the system";
  if (outcome.status == Status::iteration_limit) return "allow more iterations";
  if (outcome.status == Status::stagnation) return "restarts did not lower it";
  if (outcome.method == Method::cg)
    return "CG needs a symmetric definite matrix; try --method gmres";
  return "every restart broke down, so the system has no solution or needs a better preconditioner";
}

Outcome outcome_of(const Answer& answer) {
  const State& state = *answer.state;
  Outcome outcome{state.status, answer.method, answer.preconditioner, state.iterations,
                  state.residual};
  if (state.status == Status::converged) return outcome;
  outcome.message = fmt::format("the true residual is {:.3g} after {} iterations; {}",
                                state.residual, state.iterations, advice_for(outcome));
  return outcome;
}

Outcome outcome_of(const Solution& solution) {
  if (!solution.is_matrix) return outcome_of(solution.answers.front());
  std::vector<Outcome> columns;
  columns.reserve(solution.answers.size());
  for (const Answer& answer : solution.answers) columns.push_back(outcome_of(answer));
  const auto worst = std::ranges::max_element(columns, {}, [](const Outcome& column) {
    return std::isnan(column.residual) ? HUGE_VAL : column.residual;
  });
  Outcome outcome = *worst;
  outcome.iterations = std::ranges::max_element(columns, {}, &Outcome::iterations)->iterations;
  if (outcome.status != Status::converged) {
    outcome.message =
        fmt::format("in column {}, counted from 0, {}", worst - columns.begin(), outcome.message);
  }
  outcome.columns = std::move(columns);
  return outcome;
}

/// Its term of the run's digest.
std::uint64_t digest_of(Index task, const Solution& solution) {
  if (std::ranges::none_of(solution.answers, &Answer::is_finite)) return 0;
  std::uint64_t digest = 0;
  Index position = 0;
  for (const Answer& answer : solution.answers) {
    if (!answer.is_finite()) continue;
    for (const double value : answer.x) digest += workload::detail::digest_term(position++, value);
  }
  return workload::detail::digest_term(task, digest);
}

/// A message's subject is its task and one of these.
enum Topic : Index { whole_solution, summary_of_solution, place_of_segment, topic_count };

Index subject_of(Index task, Topic topic) { return task * topic_count + topic; }

}  // namespace

void ResultStore::take_segment(std::span<const std::byte> segment) {
  SegmentParts parts(segment);
  const auto first = SegmentParts(segment).take<Entry>();
  SegmentParts::require(first.task >= 0 && first.task < sources_.size());
  pauses_.erase(first.task);
  if (first.status == Status::interrupted) {
    pauses_[first.task].assign(segment.begin() + sizeof(Entry), segment.end());
    return;
  }
  Solution solution;
  std::deque<State> states;
  std::deque<std::vector<double>> xs;
  for (std::size_t taken = 0; taken < segment.size(); taken += sizeof(EntryTail)) {
    const auto entry = parts.take<Entry>();
    xs.push_back(parts.take<double>(entry.rows));
    taken += sizeof(Entry) + entry.rows * sizeof(double);
    const auto tail = taken < segment.size() ? parts.take<EntryTail>() : EntryTail{};
    states.push_back(
        {.status = entry.status, .iterations = entry.iterations, .residual = entry.residual});
    solution.is_matrix = tail.is_matrix != 0;
    solution.answers.push_back({entry.method, tail.preconditioner, &states.back(), xs.back()});
  }
  write(first.task, solution);
}

std::vector<Index> ResultStore::restore() {
  const std::uint64_t input = saves_.is_on() ? sources_.digest(ranks_) : 0;
  if (io::Checkpoint* checkpoint = options_.checkpoint) {
    expect_same_run(*checkpoint, input);
    checkpoint->restore();
    checkpoint->for_each_segment(
        [&](std::span<const std::byte> segment) { take_segment(segment); });
  }
  segments_.emplace(group_, options_.checkpoint, done_);
  can_write_own_ = !from_first_rank(ranks_, options_.solved != nullptr) && file_.is_shared() &&
                   segments_->is_shared();
  std::vector<Index> left;
  for (Index task = 0; task < sources_.size(); ++task) {
    if (result_.outcomes[task].status == Status::interrupted) left.push_back(task);
  }
  if (!saves_.is_on()) return left;
  left.resize(from_first_rank(ranks_, left.size()));
  ranks_.broadcast(std::as_writable_bytes(std::span(left)));
  return left;
}

// What has its default is left out, so that checkpoints from before it was an option resume.
void ResultStore::expect_same_run(io::Checkpoint& checkpoint, std::uint64_t input) const {
  const Settings& settings = options_.settings;
  checkpoint.expect("method", std::string(name_of(settings.method)));
  checkpoint.expect("rtol", fmt::to_string(settings.rtol));
  checkpoint.expect("max-iterations", settings.most_iterations
                                          ? fmt::to_string(*settings.most_iterations)
                                          : "the default");
  if (settings.preconditioner != Preconditioner::automatic) {
    checkpoint.expect("precondition", std::string(name_of(settings.preconditioner)));
  }
  if (settings.preconditioner == Preconditioner::block_jacobi) {
    checkpoint.expect("block-size", fmt::to_string(settings.block_rows));
  }
  if (settings.restart) checkpoint.expect("restart", fmt::to_string(*settings.restart));
  if (settings.always_spreads) checkpoint.expect("spread", "given");
  checkpoint.expect("systems", fmt::to_string(sources_.size()));
  workload::detail::expect_input(checkpoint, "input", input);
  if (const auto& b = sources_.given_b())
    workload::detail::expect_input(checkpoint, "rhs", b->digest());
  if (const auto& guess = sources_.given_guess()) {
    workload::detail::expect_input(checkpoint, "x0", guess->digest());
  }
}

void ResultStore::add(Index task, const Solution& solution) {
  write(task, solution);
  add_segment(task, solution);
}

void ResultStore::deliver(Farm& farm, Index task, const Solution& solution) {
  // Less than this costs rank 0 no more to take than a question does to answer.
  constexpr std::size_t least_own_bytes = 4096;
  if (ranks_.rank() == 0) return add(task, solution);
  const std::size_t bytes = solution.answers.size() * solution.answers.front().x.size_bytes();
  if (!can_write_own_ || bytes < least_own_bytes) {
    return farm.tell(subject_of(task, whole_solution), pack_solution(solution));
  }
  const Index offset = farm.ask(subject_of(task, summary_of_solution),
                                pack_summary(solution, digest_of(task, solution)));
  if (offset >= 0) file_.write_at(offset, solution);
  add_segment(task, solution, [&](Ranks::Bytes question) {
    return farm.ask(subject_of(task, place_of_segment), std::move(question));
  });
}

Index ResultStore::take_message(Index subject, std::span<const std::byte> bytes) {
  const Index task = subject / topic_count;
  if (subject % topic_count == place_of_segment) return segments_->answer(bytes);
  if (subject % topic_count == whole_solution) {
    add(task, unpack_solution(bytes));
    return 0;
  }
  const auto [solution, rows, digest] = unpack_summary(bytes);
  note(task, solution, digest);
  return file_.reserve(task, solution, rows);
}

void ResultStore::add_segment(Index task, const Solution& solution,
                              const io::SharedSegments::Ask& ask) {
  if (!saves_.is_on()) return;
  std::vector<std::byte> segment;
  for (const Answer& answer : solution.answers) {
    const State& state = *answer.state;
    const Entry entry{task,           state.status,        answer.method, state.iterations,
                      state.residual, std::ssize(answer.x)};
    const EntryTail tail{answer.preconditioner, solution.is_matrix ? 1 : 0};
    for (const auto part : {bytes_of(entry), std::as_bytes(answer.x), bytes_of(tail)}) {
      segment.insert(segment.end(), part.begin(), part.end());
    }
  }
  segments_->add({segment}, 1, ask);
}

void ResultStore::add_pause(Index task, const SpreadProgress& progress) const {
  if (options_.checkpoint == nullptr) return;
  const PauseSizes sizes{.states = std::ssize(progress.states),
                         .x = std::ssize(progress.x),
                         .projected = std::ssize(progress.projected),
                         .vectors = std::ssize(progress.vectors)};
  options_.checkpoint->add_segment(
      {bytes_of(Entry{task}), bytes_of(sizes), std::as_bytes(std::span(progress.states)),
       std::as_bytes(std::span(progress.x)), bytes_of(progress.state),
       std::as_bytes(std::span(progress.projected)), std::as_bytes(std::span(progress.vectors))});
}

SpreadProgress ResultStore::take_pause(Index task) {
  if (!saves_.is_on()) return {};
  std::vector<std::byte> bytes = std::move(pauses_[task]);
  bytes.resize(from_first_rank(ranks_, bytes.size()));
  if (bytes.empty()) return {};
  ranks_.broadcast(bytes);
  SegmentParts parts(bytes);
  const auto sizes = parts.take<PauseSizes>();
  if (sizes.layout != PauseSizes::known_layout) return {};
  return {parts.take<State>(sizes.states), parts.take<double>(sizes.x), parts.take<State>(),
          parts.take<double>(sizes.projected), parts.take<double>(sizes.vectors)};
}

void ResultStore::finish() {
  saves_.finish(done_, result_.interrupted);
  if (!result_.interrupted) file_.finish(result_.outcomes);
}

void ResultStore::write(Index task, const Solution& solution) {
  note(task, solution, digest_of(task, solution));
  if (options_.solved) options_.solved(task, solution);
  file_.write(task, solution);
}

void ResultStore::note(Index task, const Solution& solution, std::uint64_t digest) {
  result_.outcomes[task] = outcome_of(solution);
  result_.digest += digest;
  ++done_;
  if (options_.progress) {
    options_.progress(static_cast<double>(done_) / static_cast<double>(sources_.size()));
  }
}

}  // namespace pk::solve::detail
