#include <polykos/diagnose/detail/spans.hpp>

namespace pk::diagnose::detail {

Spans united(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start);
  Spans result;
  for (const Span& span : spans) {
    if (span.is_empty()) continue;
    if (result.empty() || result.back().end < span.start) {
      result.push_back(span);
    } else {
      result.back().end = std::max(result.back().end, span.end);
    }
  }
  return result;
}

Spans without(const Spans& spans, const Spans& holes) {
  Spans result;
  for (const Span& span : spans) {
    cut(span, holes, [&](Span piece, const Span* hole) {
      if (hole == nullptr) result.push_back(piece);
    });
  }
  return result;
}

Nanoseconds length_of(const Spans& spans) {
  Nanoseconds total = 0;
  for (const Span& span : spans) total += span.length();
  return total;
}

}  // namespace pk::diagnose::detail
