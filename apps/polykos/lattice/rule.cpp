#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <filesystem>

#include <polykos/io/reader.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/lattice/rule.hpp>
#include <polykos/support/error.hpp>

namespace pk::lattice {
namespace {

constexpr std::uint64_t largest_number = std::uint64_t{1} << 62;

bool is_whole(double number) { return number == std::floor(number); }

/// The numbers of a rule file, in both the forms that it may turn out to need.
struct RuleNumbers {
  /// With 0 for a number that has a fraction.
  std::vector<std::uint64_t> whole;
  std::vector<double> real;
};

template <class T>
std::optional<T> parse_word(std::string_view word) {
  T number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

void add_word(RuleNumbers& numbers, std::string_view word, const io::TextFile& file) {
  const double real = parse_word<double>(word).value_or(HUGE_VAL);
  std::optional<std::uint64_t> whole = parse_word<std::uint64_t>(word);
  // NumPy writes whole numbers as reals.
  if (!whole && is_whole(real) && real >= 0 && real < 0x1p53)
    whole = static_cast<std::uint64_t>(real);
  if (whole ? *whole > largest_number : !std::isfinite(real) || is_whole(real)) {
    file.fail(fmt::format("{} is not a whole number from 0 to 2^62, nor a real with a fraction",
                          io::TextFile::quote(word)));
  }
  numbers.whole.push_back(whole.value_or(0));
  numbers.real.push_back(real);
}

RuleNumbers read_numbers(const std::filesystem::path& path) {
  constexpr std::string_view blanks = " \t\v\f";
  RuleNumbers numbers;
  io::TextFile file(path);
  while (const auto whole_line = file.next_line()) {
    std::string_view line = whole_line->substr(0, whole_line->find('#'));
    while (line.find_first_not_of(blanks) != std::string_view::npos) {
      line.remove_prefix(line.find_first_not_of(blanks));
      const std::string_view word = line.substr(0, line.find_first_of(blanks));
      line.remove_prefix(word.size());
      add_word(numbers, word, file);
    }
  }
  return numbers;
}

// Kuo's own files give each component after its index. Empty for any other numbers.
template <class T>
std::vector<T> indexed_components(const std::vector<T>& numbers) {
  std::vector<T> components;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    if (numbers[i] != static_cast<T>(components.size() + 1) || i + 1 == numbers.size()) return {};
    components.push_back(numbers[i + 1]);
  }
  return components;
}

// A whole component among reals is more likely a slip than a wish for a constant coordinate.
Rule rule_of_reals(const std::string& name, std::vector<double> reals) {
  const auto bad = std::ranges::find_if_not(reals, [](double z) { return std::isfinite(z); });
  if (bad != reals.end()) {
    throw InputError(fmt::format("{} holds {} at index {}; every component must be finite", name,
                                 *bad, bad - reals.begin()));
  }
  if (const auto whole = std::ranges::find_if(reals, is_whole); whole != reals.end()) {
    throw InputError(fmt::format(
        "{} holds {}, so it is a rule of reals, but also {} at index {}, which would keep that "
        "coordinate at 0; give whole numbers alone, or a fraction in each",
        name, *std::ranges::find_if_not(reals, is_whole), *whole, whole - reals.begin()));
  }
  return {.name = name, .generator = {}, .reals = std::move(reals)};
}

Rule text_rule_of_reals(const std::string& name, const RuleNumbers& numbers) {
  const std::vector<double>& all = numbers.real;
  if (auto components = indexed_components(all); components.size() > 1) {
    return rule_of_reals(name, std::move(components));
  }
  if (numbers.whole[0] + 2 != all.size() || numbers.whole[1] == 0) return rule_of_reals(name, all);
  Rule rule = rule_of_reals(name, {all.begin() + 2, all.end()});
  rule.built_for = static_cast<Index>(numbers.whole[1]);
  return rule;
}

Rule read_text_rule(const std::filesystem::path& path) {
  const RuleNumbers all = read_numbers(path);
  if (!std::ranges::all_of(all.real, is_whole)) return text_rule_of_reals(path.string(), all);
  const std::vector<std::uint64_t>& numbers = all.whole;
  if (auto components = indexed_components(numbers); components.size() > 1) {
    return {path.string(), std::move(components)};
  }
  if (numbers.size() < 3 || numbers[1] == 0) {
    throw InputError(fmt::format(
        "{} is not a lattice rule: it must hold the dimension, the largest point count, and then "
        "the generating vector",
        path.string()));
  }
  if (numbers[0] != numbers.size() - 2) {
    throw InputError(
        fmt::format("{0} declares {1} dimensions, but its generating vector has {2}; if the file "
                    "holds only the "
                    "vector, name its column: {0}:1, or {0}:2 after a column of indices",
                    path.string(), numbers[0], numbers.size() - 2));
  }
  return {path.string(), {numbers.begin() + 2, numbers.end()}, static_cast<Index>(numbers[1])};
}

bool is_named_as_table(const std::filesystem::path& path) {
  const std::string ending = path.extension();
  return std::ranges::any_of(std::array{".csv", ".tsv", ".mtx", ".mm"}, [&](const char* known) {
    return strcasecmp(ending.c_str(), known) == 0;
  });
}

}  // namespace

Rule read_rule(std::string_view location, const io::ReadOptions& options) {
  const io::Location where = io::parse_location(location);
  if (where.dataset.empty() && !is_named_as_table(where.file) && !io::is_hdf5(where.file)) {
    return read_text_rule(where.file);
  }
  const io::Reader reader(location, options);
  reader.require_rank(1);
  const io::ElementType type = reader.element_type();
  if (type == io::ElementType::float32 || type == io::ElementType::float64) {
    std::vector<double> reals = reader.read_all<double>();
    if (!std::ranges::all_of(reals, is_whole))
      return rule_of_reals(reader.name(), std::move(reals));
  }
  return {reader.name(), reader.read_all<std::uint64_t>()};
}

std::optional<std::string> detail::doubt_about(const Rule& rule, Index points) {
  const auto count = static_cast<std::uint64_t>(points);
  if (!rule.built_for) {
    // A rule's components are spread over at least the lower half of its point count.
    const std::uint64_t largest = rule.generator.empty() ? 0 : std::ranges::max(rule.generator);
    if (rule.generator.size() < 2 || largest >= count / 4) return std::nullopt;
    return fmt::format(
        "{} has no component above {}, so it seems built for fewer than {} points; the error may "
        "stop falling",
        rule.name, largest, points);
  }
  if (points > *rule.built_for) {
    return fmt::format("{} was built for at most {} points, not {}; the error may stop falling",
                       rule.name, *rule.built_for, points);
  }
  if (!rule.reals.empty()) return std::nullopt;
  const bool is_extensible = std::has_single_bit(static_cast<std::uint64_t>(*rule.built_for));
  if (points == *rule.built_for || (is_extensible && std::has_single_bit(count))) {
    return std::nullopt;
  }
  return fmt::format("{} was built for {}{} points, not {}; it may be no better than random points",
                     rule.name, is_extensible ? "powers of two up to " : "", *rule.built_for,
                     points);
}

}  // namespace pk::lattice
