#include "chart.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <cmath>

using llvm::formatv;

namespace bench {
namespace {

constexpr double chartWidth = 1100, plotLeft = 80, plotRight = 1080;
constexpr double headerHeight = 90, panelHeight = 290;
constexpr double plotOffset = 35, plotHeight = 205, lineHeight = 14;

constexpr std::pair<llvm::StringRef, llvm::StringRef> styleSheets[] = {
#include "chart_style.inc"
};

struct Bar {
  const Variant *variant;
  Figure figure;
};

struct BarGroup {
  std::vector<llvm::StringRef> labelLines;
  std::vector<Bar> bars;
};

struct Panel {
  std::string title;
  const Metric *metric;
  std::vector<BarGroup> groups;
};

BarGroup summaryGroup(const ScenarioResults &results, const Metric &metric,
                      std::vector<llvm::StringRef> labelLines) {
  BarGroup group{std::move(labelLines), {}};
  for (const auto &[index, cell] : llvm::enumerate(results.rows[0].cells))
    if (cell.variant->role != Role::baseline)
      group.bars.push_back({cell.variant, summarise(results, index, metric)});
  return group;
}

Panel panelBySort(const ScenarioResults &results, const Metric &metric) {
  Panel panel{metric.title.str(), &metric, {}};
  for (const Row &row : results.rows) {
    BarGroup group{{row.sort->name}, {}};
    for (const Cell &cell : row.cells)
      if (cell.variant->role != Role::baseline)
        group.bars.push_back({cell.variant, figureOf(cell, metric)});
    panel.groups.push_back(std::move(group));
  }
  panel.groups.push_back(summaryGroup(results, metric, {metric.summaryName()}));
  return panel;
}

Panel panelByScenario(llvm::ArrayRef<ScenarioResults> all) {
  Panel panel{"Every region, input and size: geometric mean of time over the "
              "plain sort",
              &ratioMetric,
              {}};
  for (const ScenarioResults &results : all) {
    const auto &[region, input, size] = results.scenario;
    panel.groups.push_back(summaryGroup(
        results, ratioMetric, {region->name, input->name, size->name}));
  }
  return panel;
}

/// A logarithmic axis with a tick at each whole power of `base`.
class Axis {
public:
  Axis(const Panel &panel, double top)
      : base(panel.metric == &logMetric ? 32 : 10), top(top) {
    double least = INFINITY, most = -INFINITY;
    for (const BarGroup &group : panel.groups) {
      for (const Bar &bar : group.bars) {
        if (double value = bar.figure.value.value_or(0); value > 0) {
          least = std::min(least, exponent(value));
          most = std::max(most, exponent(value));
        }
      }
    }
    if (least > most)
      return;
    if (panel.metric == &ratioMetric)
      least = std::min(least, 0.0);
    low = least - 0.3; // so that the shortest bar can be seen
    high = std::max(most + 0.2, std::ceil(low) + 1);
  }

  double bottom() const { return top + plotHeight; }

  double y(double value) const {
    if (value <= 0)
      return bottom();
    return bottom() - plotHeight * (exponent(value) - low) / (high - low);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int power = static_cast<int>(std::ceil(low)); power <= high; ++power)
      values.push_back(std::pow(base, power));
    return values;
  }

private:
  double exponent(double value) const {
    return std::log(value) / std::log(base);
  }

  double base, top;
  double low = 0, high = 1;
};

void drawText(llvm::raw_ostream &out, double x, double y, llvm::StringRef style,
              const llvm::Twine &text) {
  out << formatv("<text x='{0:f1}' y='{1:f1}' class='{2}'>{3}</text>\n", x, y,
                 style, text.str());
}

void drawBox(llvm::raw_ostream &out, double x, double y, double width,
             double height, llvm::StringRef colour,
             const llvm::Twine &tooltip = "") {
  out << formatv("<rect x='{0:f1}' y='{1:f1}' width='{2:f1}' height='{3:f1}' "
                 "fill='{4}'>",
                 x, y, width, height, colour);
  if (std::string text = tooltip.str(); !text.empty())
    out << "<title>" << text << "</title>";
  out << "</rect>\n";
}

void drawBar(llvm::raw_ostream &out, const Bar &bar, const Metric &metric,
             const Axis &axis, double x, double width) {
  const Figure &figure = bar.figure;
  double top = axis.y(figure.value.value_or(0));
  if (figure.value)
    drawBox(out, x, top, width * 0.92, axis.bottom() - top, bar.variant->colour,
            bar.variant->label + ": " + metric.format(*figure.value));
  if (figure.wrong)
    drawText(out, x + width / 2, top - 3, "wrong", "!");
  else if (!figure.value)
    drawText(out, x + width / 2, top - 3, "middle", "&#215;");
  else if (figure.partial)
    drawText(out, x + width / 2, top, "middle", "*");
}

void drawPanel(llvm::raw_ostream &out, const Panel &panel, double top) {
  drawText(out, plotLeft, top + 20, "heading", panel.title);
  Axis axis(panel, top + plotOffset);
  for (double tick : axis.ticks()) {
    bool isPlainSort = panel.metric == &ratioMetric && tick == 1;
    drawBox(out, plotLeft, axis.y(tick), plotRight - plotLeft, 1,
            isPlainSort ? "#555" : "#ddd");
    drawText(out, plotLeft - 6, axis.y(tick) + 4, "end",
             panel.metric->format(tick));
  }

  double groupWidth = (plotRight - plotLeft) / panel.groups.size();
  for (const auto &[position, group] : llvm::enumerate(panel.groups)) {
    double left = plotLeft + position * groupWidth;
    for (const auto &[index, bar] : llvm::enumerate(group.bars)) {
      double width = groupWidth * 0.84 / group.bars.size();
      drawBar(out, bar, *panel.metric, axis,
              left + groupWidth * 0.08 + index * width, width);
    }
    for (const auto &[line, text] : llvm::enumerate(group.labelLines))
      drawText(out, left + groupWidth / 2,
               axis.bottom() + 2 + (line + 1) * lineHeight, "middle", text);
  }
}

void drawHeader(llvm::raw_ostream &out, const ScenarioResults &results) {
  drawText(out, plotLeft, 30, "title", results.scenario.description());
  double x = plotLeft;
  for (const Cell &cell : results.rows[0].cells) {
    if (cell.variant->role == Role::baseline)
      continue;
    drawBox(out, x, 45, 12, 12, cell.variant->colour);
    drawText(out, x + 17, 55, "", cell.variant->label);
    x += 105;
  }
  drawText(out, plotLeft, 78, "",
           "Blue bars are ckpt, with each pass added in turn. Lower is better; "
           "scales are logarithmic. &#215; skipped, ! wrong, * lacks skipped "
           "sorts.");
}

} // namespace

void writeChart(llvm::raw_ostream &out,
                llvm::ArrayRef<ScenarioResults> results) {
  std::vector<Panel> panels;
  for (const Metric *metric : {&ratioMetric, &logMetric, &rollbackMetric})
    panels.push_back(panelBySort(results.front(), *metric));
  if (results.size() > 1)
    panels.push_back(panelByScenario(results));

  double height = headerHeight + panels.size() * panelHeight + 10;
  out << formatv("<svg xmlns='http://www.w3.org/2000/svg' width='{0:f0}' "
                 "height='{1:f0}' viewBox='0 0 {0:f0} {1:f0}'>\n",
                 chartWidth, height)
      << "<style>\n"
      << styleSheets[0].second << "</style>\n";
  drawBox(out, 0, 0, chartWidth, height, "white");
  drawHeader(out, results.front());
  for (const auto &[index, panel] : llvm::enumerate(panels))
    drawPanel(out, panel, headerHeight + index * panelHeight);
  out << "</svg>\n";
}

} // namespace bench
