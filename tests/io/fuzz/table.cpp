#include <polykos/io/text_table.hpp>

#include "fuzz.hpp"

// Every column is read as `inspect` does, and the last also by its name.
void pk::fuzz::parse(std::string_view bytes) {
  const std::string file = file_with(bytes);
  const io::ReadOptions quiet{.on_warning = [](const std::string& /*message*/) {}};
  const io::TextTable table({file, ""}, quiet);
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (!table.columns()[column].is_numeric) continue;
    require(table.read({column}).front().size() == table.rows(), "a value for each row");
  }
  if (table.is_grid()) table.read_chosen();
  io::TextTable({file, '/' + table.columns().back().name}, quiet).read_chosen();
}
