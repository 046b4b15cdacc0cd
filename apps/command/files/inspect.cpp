#include <algorithm>

#include <polykos/io/file/format.hpp>
#include <polykos/io/hdf5/hdf5_input.hpp>
#include <polykos/io/table/table.hpp>
#include <polykos/support/error.hpp>

#include "command/common/command.hpp"
#include "command/files/inspect_summary.hpp"

namespace pk::command {
namespace {

using io::detail::Item;
using io::detail::Source;

std::string dtype_of(const Source& source) { return std::string(name_of(source.about().type)); }

Report inspect_item(const io::detail::Hdf5Input& file, const io::Location& where,
                    const Item& item) {
  Report report{{"name", item.name}};
  if (item.kind == Item::Kind::matrix) {
    const io::CsrFile matrices(where.file.native() + ':' + item.name);
    const std::string name = item.name == "/" ? where.file.stem().string() : item.name.substr(1);
    report.add(summary_of(matrices.read(name)));
    return report;
  }
  report.add(summary_of(*file.open(item.name, io::detail::Values::as_stored), item.dtype));
  if (!item.note.empty()) report.add("note", item.note);
  return report;
}

// The fields' shapes and types are in `fields`; the figures are those of the only main field.
Report inspect_records(const io::detail::Hdf5Input& file, const std::vector<Item>& items) {
  const Item& records = items.front();
  Report report{{"name", records.name}, {"shape", records.shape}, {"dtype", records.dtype}};
  const std::vector<Item> main = io::detail::main_items(items);
  std::vector<Report> fields;
  for (const Item& item : std::span(items).subspan(1)) {
    const std::string name = item.field.substr(1);
    const Report summary =
        summary_of(*file.open(item.name, io::detail::Values::as_stored), item.dtype);
    fields.push_back({{"name", name}});
    fields.back().add(summary);
    if (main.size() != 1 || main.front().name != item.name) continue;
    report.add("field", name);
    for (const auto& [key, value] : summary.entries()) {
      if (key != "shape" && key != "dtype") report.add(key, value);
    }
  }
  report.add("fields", std::move(fields));
  return report;
}

Report inspect_hdf5(const io::Location& where) {
  const io::detail::Hdf5Input file(where.file);
  const std::vector<Item> items = file.items(where.dataset);
  const std::vector<Item> main = io::detail::main_items(items);
  if (const auto named = std::ranges::find(items, where.dataset, &Item::name);
      named != items.end()) {
    return named->kind == Item::Kind::records ? inspect_records(file, items)
                                              : inspect_item(file, where, *named);
  }
  std::vector<Report> datasets;
  datasets.reserve(items.size());
  for (const Item& item : items) {
    datasets.push_back(
        {{"name", item.name}, {"shape", item.shape}, {"dtype", item.dtype}, {"note", item.note}});
  }
  Report report = main.size() == 1 ? inspect_item(file, where, main.front()) : Report();
  report.add("datasets", std::move(datasets));
  return report;
}

// One faulty column must not hide the others.
std::vector<Report> list_columns(const io::detail::Table& table) {
  std::vector<std::string> notes(table.names().size());
  std::vector<std::size_t> readable;
  for (std::size_t column = 0; column < notes.size(); ++column) {
    if (!table.is_numeric(column)) continue;
    try {
      table.reading_of(column);
      readable.push_back(column);
    } catch (const InputError& error) {
      notes[column] = error.what();
    }
  }
  const auto sources = table.read(readable);
  std::vector<Report> columns;
  for (std::size_t column = 0, next = 0; column < notes.size(); ++column) {
    Report& row = columns.emplace_back(Report{{"name", table.names()[column]}});
    if (next < readable.size() && readable[next] == column) {
      row.add(summary_of(*sources[next], dtype_of(*sources[next])));
      ++next;
    } else {
      row.add({{"shape", std::vector<Index>{table.rows()}}, {"dtype", std::string("text")}});
      for (const char* key : {"sum", "min", "max", "missing"}) row.add(key, std::monostate());
    }
    row.add("note", notes[column]);
  }
  return columns;
}

Report inspect_table(const io::Location& where) {
  const io::detail::Table table(where);
  Report report;
  if (const auto column = table.chosen_column()) report.add("name", table.names()[*column]);
  if (table.chosen_column() || table.is_grid()) {
    const auto source = table.read_chosen();
    report.add(summary_of(*source, dtype_of(*source)));
  }
  if (where.dataset.empty() && !table.is_grid()) report.add("datasets", list_columns(table));
  return report;
}

Exit run_inspect(const Arguments& arguments) {
  const io::Location where = io::parse_location(arguments.text("INPUT"));
  const io::detail::Format format = io::detail::format_of(where);
  Report report{{"file", where.file.string()}};
  report.add(format == io::detail::Format::hdf5 ? inspect_hdf5(where)
             : format == io::detail::Format::table
                 ? inspect_table(where)
                 : summary_of(io::read_matrix_market(where.file)));
  report.print(arguments.has("--json"));
  return Exit::done;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "Show what a file, dataset, column or matrix holds",
          "polykos inspect prices.csv:close",
          {{"INPUT", "FILE[:NAME]", "An HDF5 file, a text table or a Matrix Market file",
            Option::required},
           json_option()},
          run_inspect};
}

}  // namespace pk::command
