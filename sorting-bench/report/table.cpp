#include "table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>

#include <map>

namespace bench {
namespace {

using Column = std::vector<std::string>;

std::string textOf(const Figure &figure, const Metric &metric) {
  if (!figure.value)
    return figure.wrong ? "wrong" : "-";
  return metric.format(*figure.value) + (figure.partial ? "*" : "") +
         (figure.wrong ? " wrong" : "");
}

/// The first column is aligned left and the others right.
void printColumns(llvm::raw_ostream &out, const std::vector<Column> &columns) {
  for (size_t line = 0; line < columns.front().size(); ++line) {
    for (const Column &column : columns) {
      size_t width = 0;
      for (const std::string &text : column)
        width = std::max(width, text.size());
      out << (&column == &columns.front()
                  ? llvm::left_justify(column[line], width)
                  : llvm::right_justify(column[line], width + 2));
    }
    out << '\n';
  }
}

void printReasons(llvm::raw_ostream &out, const ScenarioResults &results,
                  size_t column, Status status) {
  std::map<std::string, std::vector<llvm::StringRef>> sortsByReason;
  for (const Row &row : results.rows)
    if (row.cells[column].status == status)
      sortsByReason[row.cells[column].reason].push_back(row.sort->name);
  for (const auto &[reason, sorts] : sortsByReason)
    out << "  " << nameOf(status) << ": "
        << results.rows.front().cells[column].variant->name << " on "
        << llvm::join(sorts, ", ") << ": " << reason << '\n';
}

} // namespace

void printTable(llvm::raw_ostream &out, const ScenarioResults &results,
                const Metric &metric) {
  Column names{"sort"}, sizes{"n"};
  for (const Row &row : results.rows) {
    names.push_back(row.sort->name.str());
    sizes.push_back(std::to_string(results.scenario.elements(*row.sort)));
  }
  names.push_back(metric.summaryName().str());
  sizes.emplace_back();

  std::vector<Column> columns{names, sizes};
  bool anyPartial = false;
  for (const auto &[index, cell] : llvm::enumerate(results.rows[0].cells)) {
    // A baseline has only a time, which is worth seeing beside the ratios.
    bool baseline = cell.variant->role == Role::baseline;
    if (baseline && &metric != &ratioMetric && &metric != &timeMetric)
      continue;
    const Metric &shown = baseline ? timeMetric : metric;
    Column &column = columns.emplace_back(1, cell.variant->label.str());
    for (const Row &row : results.rows)
      column.push_back(textOf(figureOf(row.cells[index], shown), shown));
    Figure summary = summarise(results, index, shown);
    column.push_back(textOf(summary, shown));
    anyPartial |= summary.value && summary.partial;
  }

  out << metric.title << '\n';
  printColumns(out, columns);
  if (anyPartial)
    out << "* without the sorts that have no figure\n";
  out << '\n';
}

void printChecks(llvm::raw_ostream &out, const ScenarioResults &results) {
  int64_t passed = 0, cases = 0, rollbacks = 0;
  for (const Row &row : results.rows) {
    for (const Cell &cell : row.cells) {
      ++cases;
      passed += cell.status == Status::ok;
      rollbacks += cell.rollbacksChecked;
    }
  }
  out << results.scenario.name() << ": " << passed << " of " << cases
      << " cases passed, " << rollbacks << " rollbacks checked\n";
  for (Status status : {Status::wrong, Status::skipped})
    for (size_t column = 0; column < results.rows[0].cells.size(); ++column)
      printReasons(out, results, column, status);
}

} // namespace bench
