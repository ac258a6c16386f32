#include "json.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/TargetParser/Host.h>

namespace json = llvm::json;

namespace bench {
namespace {

json::Object toJson(const Cell &cell) {
  json::Object object{{"status", nameOf(cell.status)}};
  if (cell.status != Status::ok)
    object["reason"] = json::fixUTF8(cell.reason);
  if (cell.variant->role != Role::baseline) {
    object["baseline"] = cell.variant->baseline;
    object["regions"] = cell.regions;
    object["rollbacks_checked"] = cell.rollbacksChecked;
  }
  for (const Metric *metric :
       {&timeMetric, &ratioMetric, &logMetric, &rollbackMetric})
    object[metric->key] = cell.*metric->field;
  return object;
}

json::Object toJson(const Row &row, const Scenario &scenario) {
  json::Object variants;
  for (const Cell &cell : row.cells)
    variants[cell.variant->name] = toJson(cell);
  return json::Object{{"sort", row.sort->name},
                      {"elements", scenario.elements(*row.sort)},
                      {"variants", std::move(variants)}};
}

json::Object toJson(const ScenarioResults &results) {
  json::Array sorts;
  for (const Row &row : results.rows)
    sorts.push_back(toJson(row, results.scenario));

  json::Object means;
  for (const auto &[index, cell] : llvm::enumerate(results.rows[0].cells)) {
    if (cell.variant->role == Role::baseline)
      continue;
    Figure mean = summarise(results, index, ratioMetric);
    means[cell.variant->name] = json::Object{{"ratio", mean.value},
                                             {"partial", mean.partial},
                                             {"wrong", mean.wrong}};
  }
  return json::Object{{"region", results.scenario.region->name},
                      {"input", results.scenario.input->name},
                      {"size", results.scenario.size->name},
                      {"sorts", std::move(sorts)},
                      {"geomean", std::move(means)}};
}

} // namespace

void writeJson(llvm::raw_ostream &out, const Options &options,
               llvm::ArrayRef<ScenarioResults> results) {
  json::Array scenarios;
  for (const ScenarioResults &scenario : results)
    scenarios.push_back(toJson(scenario));
  json::OStream(out, /*IndentSize=*/2)
      .value(json::Object{{"cpu", llvm::sys::getHostCPUName()},
                          {"rounds", options.rounds},
                          {"peer_limit_seconds", options.peerLimitSeconds},
                          {"scenarios", std::move(scenarios)}});
  out << '\n';
}

} // namespace bench
