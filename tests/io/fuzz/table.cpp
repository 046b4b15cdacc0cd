#include <polykos/io/table/table.hpp>

#include "fuzz.hpp"

// Every column is read as `inspect` does, and the last also by its name.
void pk::fuzz::parse(std::string_view bytes) {
  const std::string file = file_with(bytes);
  const io::detail::Table table({file, ""});
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (!table.is_numeric(column)) continue;
    require(table.read({&column, 1}).front()->size() == table.rows(), "a value for each row");
  }
  if (table.is_grid()) table.read_chosen();
  io::detail::Table({file, '/' + table.names().back()}).read_chosen();
}
