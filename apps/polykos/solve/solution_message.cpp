#include <polykos/farm/shipping.hpp>
#include <polykos/solve/solution_message.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::solve::detail {
namespace {

/// Each answer travels as this, and then its x unless that stays behind.
struct AnswerHead {
  State state;
  Method method;
  Preconditioner preconditioner;
  std::int32_t rows;
  std::int32_t is_matrix;
};

void append_answers(Ranks::Bytes& bytes, const Solution& solution, bool with_x) {
  const std::size_t x_bytes = with_x ? solution.answers.front().x.size_bytes() : 0;
  // With room to spare for the message's envelope.
  bytes.reserve(64 + solution.answers.size() * (sizeof(AnswerHead) + x_bytes));
  for (const Answer& answer : solution.answers) {
    const AnswerHead head{*answer.state, answer.method, answer.preconditioner,
                          static_cast<std::int32_t>(answer.x.size()), solution.is_matrix ? 1 : 0};
    for (const auto part :
         {workload::detail::bytes_of(head), std::as_bytes(answer.x).first(x_bytes)}) {
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
  }
}

SolutionSummary answers_in(std::span<const std::byte> bytes, bool with_x) {
  SolutionSummary found;
  while (!bytes.empty()) {
    const auto* head = reinterpret_cast<const AnswerHead*>(bytes.data());
    const auto x = bytes.subspan(sizeof(AnswerHead), with_x ? head->rows * sizeof(double) : 0);
    found.rows = head->rows;
    found.solution.is_matrix = head->is_matrix != 0;
    found.solution.answers.push_back({head->method, head->preconditioner, &head->state,
                                      Shipping<std::span<const double>>::unpack(x)});
    bytes = bytes.subspan(sizeof(AnswerHead) + x.size());
  }
  return found;
}

}  // namespace

Ranks::Bytes pack_solution(const Solution& solution) {
  Ranks::Bytes bytes;
  append_answers(bytes, solution, true);
  return bytes;
}

Solution unpack_solution(std::span<const std::byte> bytes) {
  return answers_in(bytes, true).solution;
}

Ranks::Bytes pack_summary(const Solution& solution, std::uint64_t digest) {
  Ranks::Bytes bytes = Shipping<std::uint64_t>::pack(digest);
  append_answers(bytes, solution, false);
  return bytes;
}

SolutionSummary unpack_summary(std::span<const std::byte> bytes) {
  SolutionSummary summary = answers_in(bytes.subspan(sizeof(std::uint64_t)), false);
  summary.digest = Shipping<std::uint64_t>::unpack(bytes);
  return summary;
}

}  // namespace pk::solve::detail
