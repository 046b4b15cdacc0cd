#include "command/files/read_options.hpp"

#include <fmt/format.h>

#include <map>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"

namespace pk::command {
namespace {

std::optional<io::Header> parse_header(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (text == "yes") return io::Header{io::Header::Kind::first_row};
  if (text == "no" || text == "none") return io::Header{io::Header::Kind::none};
  constexpr Index most_lines = Index{1} << 32;
  const std::size_t dash = text.find('-');
  try {
    const Index first = parse_integer("--header", text.substr(0, dash), 1, most_lines);
    return io::Header{io::Header::Kind::lines, first,
                      parse_integer("--header", text.substr(dash + 1), first, most_lines)};
  } catch (const UsageError&) {
    throw UsageError(fmt::format(
        "--header takes yes, no, a line counted from 1, or lines such as 2-3; not '{}'", text));
  }
}

template <class Choice>
std::optional<Choice> parse_choice(const std::string& text, std::string_view usage,
                                   const std::map<std::string, Choice>& known) {
  if (text.empty()) return std::nullopt;
  if (const auto found = known.find(text); found != known.end()) return found->second;
  throw UsageError(fmt::format("{}; not '{}'", usage, text));
}

}  // namespace

std::vector<Option> with_table_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--header", "yes|no|LINE[-LINE]", "Text tables: whether or where they name their columns"},
       {"--separator", ",|;|tab|space|none", "Text tables: what stands between cells"},
       {"--decimal", ".|,", "Text tables: what stands before decimals"}});
  return own;
}

io::ReadOptions read_options(const Arguments& arguments) {
  return read_options([&](const std::string& name) { return arguments.text(name); });
}

io::ReadOptions read_options(const std::function<std::string(const std::string&)>& value_of) {
  using io::DecimalMark;
  using io::Separator;
  return {parse_header(value_of("--header")),
          parse_choice<Separator>(value_of("--separator"),
                                  "--separator takes ',', ';', '|', tab, space or none",
                                  {{",", Separator::comma},
                                   {"comma", Separator::comma},
                                   {";", Separator::semicolon},
                                   {"semicolon", Separator::semicolon},
                                   {"|", Separator::bar},
                                   {"\t", Separator::tab},
                                   {"\\t", Separator::tab},
                                   {"tab", Separator::tab},
                                   {" ", Separator::blanks},
                                   {"space", Separator::blanks},
                                   {"none", Separator::none}}),
          parse_choice<DecimalMark>(value_of("--decimal"), "--decimal takes '.' or ','",
                                    {{".", DecimalMark::point},
                                     {"point", DecimalMark::point},
                                     {",", DecimalMark::comma},
                                     {"comma", DecimalMark::comma}}),
          [](const std::string& message) { say("warning", message); }};
}

}  // namespace pk::command
