#include <fmt/format.h>

#include <cmath>

#include <polykos/io/checkpoint.hpp>
#include <polykos/solve/result_store.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::solve::detail {
namespace {

static_assert(sizeof(ResultStore::Entry) == 40, "the checkpoint format fixes the layout");

const char* advice_for(const ResultStore::Entry& entry) {
  if (!std::isfinite(entry.residual)) return "the numbers overflowed float64; rescale the system";
  if (entry.status == Status::iteration_limit) return "allow more iterations";
  if (entry.status == Status::stagnation) return "restarts did not lower it";
  if (entry.method == Method::cg)
    return "CG needs a symmetric definite matrix; try --method bicgstab";
  return "every restart broke down, so the system has no solution or needs a better "
         "preconditioner than Jacobi's";
}

Outcome outcome_of(const ResultStore::Entry& entry) {
  Outcome outcome{entry.status, entry.method, entry.iterations, entry.residual};
  if (entry.status == Status::converged) return outcome;
  outcome.message = fmt::format("the true residual is {:.3g} after {} iterations; {}",
                                entry.residual, entry.iterations, advice_for(entry));
  return outcome;
}

}  // namespace

std::vector<Index> ResultStore::restore() {
  const std::uint64_t input = saves_.is_on() ? sources_.digest(ranks_) : 0;
  if (io::Checkpoint* checkpoint = options_.checkpoint) {
    expect_same_run(*checkpoint, input);
    checkpoint->restore();
    checkpoint->for_each_segment([&](std::span<const std::byte> segment) {
      workload::detail::SegmentParts parts(segment);
      const auto entry = parts.take<Entry>();
      workload::detail::SegmentParts::require(entry.task >= 0 && entry.task < sources_.size());
      write(entry, parts.take<double>(entry.rows));
    });
  }
  std::vector<Index> left;
  for (Index task = 0; task < sources_.size(); ++task) {
    if (result_.outcomes[task].status == Status::interrupted) left.push_back(task);
  }
  if (!saves_.is_on()) return left;
  left.resize(from_first_rank(ranks_, left.size()));
  ranks_.broadcast(std::as_writable_bytes(std::span(left)));
  return left;
}

void ResultStore::expect_same_run(io::Checkpoint& checkpoint, std::uint64_t input) const {
  checkpoint.expect("method", std::string(name_of(options_.method)));
  checkpoint.expect("rtol", fmt::to_string(options_.rtol));
  checkpoint.expect("max-iterations", options_.most_iterations
                                          ? fmt::to_string(*options_.most_iterations)
                                          : "the default");
  checkpoint.expect("systems", fmt::to_string(sources_.size()));
  workload::detail::expect_input(checkpoint, "input", input);
  if (options_.b)
    workload::detail::expect_input(checkpoint, "rhs", workload::detail::digest_of({*options_.b}));
}

void ResultStore::add(const Entry& entry, std::span<const double> x) {
  write(entry, x);
  if (io::Checkpoint* checkpoint = options_.checkpoint) {
    checkpoint->add_segment({workload::detail::bytes_of(entry), std::as_bytes(x)});
    checkpoint->save_if_due(done_);
  }
}

void ResultStore::finish() const { saves_.finish(done_, result_.interrupted); }

void ResultStore::write(const Entry& entry, std::span<const double> x) {
  result_.outcomes[entry.task] = outcome_of(entry);
  ++done_;
  if (options_.progress) {
    options_.progress(static_cast<double>(done_) / static_cast<double>(sources_.size()));
  }
  if (!std::isfinite(entry.residual)) return;
  result_.digest += workload::detail::digest_term(entry.task, workload::detail::digest_of({x}));
  if (output_ == nullptr) return;
  const std::string& name = sources_.name(entry.task);
  const auto turn = sources_.take_turn();
  output_->write(name + "/x", x);
  if (entry.status == Status::converged) return;
  output_->write<double>(name + "/unconverged", {&entry.residual, 1});
}

}  // namespace pk::solve::detail
