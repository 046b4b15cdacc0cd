#include <algorithm>

#include <polykos/io/format.hpp>
#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/text_table.hpp>
#include <polykos/support/error.hpp>

#include "command/common/command.hpp"
#include "command/files/inspect_attributes.hpp"
#include "command/files/inspect_summary.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

using io::Item;

Report summary_of_table(const io::Reader& values) {
  return summary_of(values, std::string(name_of(values.element_type())));
}

Report inspect_item(const io::Hdf5File& file, const io::Location& where, const Item& item) {
  Report report{{"name", item.name}};
  if (item.kind == Item::Kind::matrix) {
    const io::CsrFile matrices(where.file.native() + ':' + item.name);
    const std::string name = item.name == "/" ? where.file.stem().string() : item.name.substr(1);
    report.add(summary_of(matrices.read(name)));
    return report;
  }
  report.add(summary_of(file.open(item.name, io::Values::as_stored), item.dtype));
  if (!item.note.empty()) report.add("note", item.note);
  return report;
}

// The fields' shapes and types are in `fields`; the figures are those of the only main field.
Report inspect_records(const io::Hdf5File& file, const std::vector<Item>& items) {
  const Item& records = items.front();
  Report report{{"name", records.name}, {"shape", records.shape}, {"dtype", records.dtype}};
  const std::vector<Item> main = io::main_items(items);
  std::vector<Report> fields;
  for (const Item& item : std::span(items).subspan(1)) {
    const std::string name = item.field.substr(1);
    const Report summary = summary_of(file.open(item.name, io::Values::as_stored), item.dtype);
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
  // First, since HDF5 may fail on a damaged checkpoint.
  Report report = where.dataset.empty() ? checkpoint_report(where.file) : Report();
  const io::Hdf5File file(where.file);
  const std::vector<Item> items = file.items(where.dataset);
  const std::vector<Item> main = io::main_items(items);
  if (const auto named = std::ranges::find(items, where.dataset, &Item::name);
      named != items.end()) {
    if (named->dtype == "sparse") throw InputError(where.file.native() + ':' + named->note);
    report.add(named->kind == Item::Kind::records ? inspect_records(file, items)
                                                  : inspect_item(file, where, *named));
    report.add(attribute_report("attributes", file, where.dataset));
    return report;
  }
  std::vector<Report> datasets;
  datasets.reserve(items.size());
  for (const Item& item : items) {
    datasets.push_back(
        {{"name", item.name}, {"shape", item.shape}, {"dtype", item.dtype}, {"note", item.note}});
  }
  if (main.size() == 1) {
    report.add(inspect_item(file, where, main.front()));
    report.add(attribute_report("attributes", file, main.front().name));
  }
  report.add(
      attribute_report(main.size() == 1 ? "group_attributes" : "attributes", file, where.dataset));
  report.add("datasets", std::move(datasets));
  return report;
}

// One faulty column must not hide the others.
std::vector<Report> list_columns(const io::TextTable& table) {
  std::vector<std::size_t> readable;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (table.columns()[i].is_numeric && table.columns()[i].fault.empty()) readable.push_back(i);
  }
  const std::vector<io::Reader> sources = table.read(readable);
  auto source = sources.begin();
  std::vector<Report> rows;
  for (const io::TextTable::Column& column : table.columns()) {
    Report& row = rows.emplace_back(Report{{"name", column.name}});
    if (column.is_numeric && column.fault.empty()) {
      row.add(summary_of_table(*source++));
    } else {
      row.add({{"shape", std::vector<Index>{table.rows()}}, {"dtype", std::string("text")}});
      for (const char* key : {"sum", "min", "max", "missing"}) row.add(key, std::monostate());
    }
    row.add("note", column.is_numeric ? column.fault : std::string());
  }
  return rows;
}

Report inspect_table(const io::Location& where, const io::ReadOptions& options) {
  const io::TextTable table(where, options);
  const bool lists_columns = where.dataset.empty() && (table.has_header() || !table.is_grid());
  const bool is_sound =
      std::ranges::all_of(table.columns(), [](const auto& column) { return column.fault.empty(); });
  Report report;
  if (const auto column = table.chosen_column()) report.add("name", table.columns()[*column].name);
  if (table.chosen_column() || (table.is_grid() && (is_sound || !lists_columns))) {
    report.add(summary_of_table(table.read_chosen()));
  }
  if (lists_columns) report.add("datasets", list_columns(table));
  return report;
}

Exit run_inspect(const Arguments& arguments) {
  const io::ReadOptions options = read_options(arguments);
  const io::Location where = io::parse_location(arguments.text("INPUT"));
  const io::Format format = io::format_of(where);
  Report report{{"file", where.file.string()}};
  report.add(format == io::Format::hdf5    ? inspect_hdf5(where)
             : format == io::Format::table ? inspect_table(where, options)
                                           : summary_of(io::read_matrix_market(where.file)));
  report.print(arguments.has("--json"));
  return Exit::done;
}

}  // namespace

Command inspect_command() {
  return {
      "inspect", "Show what a file, checkpoint, dataset, column or matrix holds",
      "polykos inspect prices.csv:close",
      with_table_options({{"INPUT", "FILE[:NAME]",
                           "An HDF5 file, a text table or a Matrix Market file", Option::required},
                          json_option()}),
      run_inspect};
}

}  // namespace pk::command
