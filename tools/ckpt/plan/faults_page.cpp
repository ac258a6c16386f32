// The values that fill report/pages/faults.html.

#include "plan/frontier.h"
#include "report/page.h"
#include "support/units.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace llvm;

namespace ckpt::tool {

constexpr size_t MaxLines = 20, MaxPlans = 12;
/// The room that a plan's number takes in the chart.
constexpr double LabelSize = 20;

static std::string interval(const Estimate &Rate) {
  return formatShare(Rate.Low) + " to " + formatShare(Rate.High);
}

static json::Object describe(const Tally &Outcomes) {
  json::Array Cells;
  for (Outcome Which : FiredOutcomes) {
    Estimate Rate = Outcomes.rate(Which);
    Cells.push_back(json::Object{{"outcome", OutcomeNames[Which]},
                                 {"count", Outcomes.Counts[Which]},
                                 {"width", 100 * Rate.Value},
                                 {"share", formatShare(Rate.Value)},
                                 {"range", interval(Rate)}});
  }
  Estimate Rate = Outcomes.rate(SDC);
  return json::Object{{"runs", Outcomes.runs()},
                      {"cells", std::move(Cells)},
                      {"sdc", Outcomes.Counts[SDC]},
                      {"rate", Outcomes.runs() ? formatShare(Rate.Value) : "-"},
                      {"interval", interval(Rate)}};
}

static json::Value table(ArrayRef<KernelResult> Kernels, bool IsOfGuard) {
  json::Array Rows;
  for (auto [Kernel, Share] :
       zip_equal(Kernels, exposures(Kernels, Exposure::Results))) {
    json::Object Row = describe(Kernel.Outcomes);
    Row["name"] = Kernel.label();
    Row["guarded"] = Kernel.IsGuarded;
    Row["unguardable"] = !IsOfGuard && !Kernel.IsGuarded && !Kernel.IsGuardable;
    Row["exposure"] = formatShare(Share);
    Row["time"] = !Kernel.Seconds ? "-"
                                  : (Kernel.IsTimeEstimated ? "about " : "") +
                                        formatSeconds(*Kernel.Seconds);
    Rows.push_back(std::move(Row));
  }
  return json::Object{{"own", IsOfGuard}, {"rows", std::move(Rows)}};
}

/// Returns the source lines that caused SDC, ranked by their part of the
/// program's SDC rate.
static json::Array vulnerableLines(ArrayRef<KernelResult> Kernels,
                                   double Total) {
  std::multimap<double, json::Object, std::greater<>> Ranked;
  for (auto [Kernel, Share] :
       zip_equal(Kernels, exposures(Kernels, Exposure::Results)))
    for (const auto &[Line, Outcomes] : Kernel.Lines) {
      if (Outcomes.Counts[SDC] == 0 || Kernel.Outcomes.runs() == 0)
        continue;
      double Part = Share * Outcomes.Counts[SDC] / Kernel.Outcomes.runs();
      json::Object Row = describe(Outcomes);
      Row["kernel"] = Kernel.label();
      Row["file"] = Line.first;
      Row["line"] = Line.second ? ":" + utostr(Line.second) : " (no line)";
      Row["part"] = formatShare(Total > 0 ? Part / Total : 0);
      Ranked.emplace(Part, std::move(Row));
    }
  json::Array Rows;
  for (auto &Entry : Ranked)
    if (Rows.size() < MaxLines)
      Rows.push_back(std::move(Entry.second));
  return Rows;
}

namespace {

/// An axis of shares, from zero to a round number.
class Axis {
public:
  Axis(double Most, double From, double To) : From(From), To(To) {
    Most = std::clamp(Most, 1e-4, 1e12);
    double Unit = std::pow(10, std::floor(std::log10(Most / 6)));
    for (double Factor : {10, 5, 2, 1})
      if (Most <= 6 * Factor * Unit)
        Step = Factor * Unit;
    Steps = std::ceil(Most / Step);
  }

  double at(double Share) const {
    return From + (To - From) * Share / (Steps * Step);
  }

  json::Array ticks() const {
    json::Array Ticks;
    for (unsigned Index = 0; Index <= Steps; ++Index) {
      std::string Label;
      raw_string_ostream(Label) << format("%g%%", 100 * Index * Step);
      Ticks.push_back(json::Object{{"at", at(Index * Step)}, {"label", Label}});
    }
    return Ticks;
  }

private:
  double From, To, Step = 1;
  unsigned Steps;
};

} // namespace

/// Returns the values for the chart of time against SDC, or JSON's false if
/// there is no choice to make.
static json::Value frontierChart(const Results &Campaign) {
  ArrayRef<KernelResult> Kernels = Campaign.Kernels;
  if (Kernels.empty() || !Kernels.front().Seconds)
    return false;
  TradeOff Options(Campaign, Exposure::Results, /*IsTmr=*/false);
  std::vector<Choice> Frontier = Options.frontier();
  if (Frontier.back().Kernels.none())
    return false;
  if (Frontier.front().Kernels.any())
    Frontier.insert(Frontier.begin(), Options.none());

  // These are the edges of the plot in the template.
  Axis X(Options.slowdown(Frontier.back()), 70, 740), Y(Options.Rate, 270, 20);
  json::Array Corners, Plans;
  double LastX = -1, LastY = -1;
  for (const Choice &C : Frontier) {
    double AtX = X.at(Options.slowdown(C)), AtY = Y.at(Options.sdcLeft(C));
    if (std::hypot(AtX - LastX, AtY - LastY) < 0.5)
      continue;
    Corners.push_back(json::Object{{"x", LastX = AtX}, {"y", LastY = AtY}});
  }
  std::optional<std::pair<double, double>> LastLabel;
  size_t Shown = std::min(Frontier.size(), MaxPlans);
  for (size_t Number = 0; Number < Shown; ++Number) {
    const Choice &C = Frontier[Number * (Frontier.size() - 1) / (Shown - 1)];
    json::Array Names;
    for (unsigned Index : C.Kernels.set_bits())
      Names.push_back(json::Object{{"name", Kernels[Index].label()}});
    double AtX = X.at(Options.slowdown(C)), AtY = Y.at(Options.sdcLeft(C));
    bool HasRoom =
        !LastLabel ||
        std::hypot(AtX - LastLabel->first, AtY - LastLabel->second) > LabelSize;
    if (HasRoom)
      LastLabel = {AtX, AtY};
    Plans.push_back(json::Object{{"number", Number},
                                 {"x", AtX},
                                 {"y", AtY},
                                 {"labelled", HasRoom},
                                 {"slowdown", formatShare(Options.slowdown(C))},
                                 {"left", formatShare(Options.sdcLeft(C))},
                                 {"names", std::move(Names)}});
  }
  return json::Object{{"x_ticks", X.ticks()},
                      {"y_ticks", Y.ticks()},
                      {"start", Y.at(Options.Rate)},
                      {"corners", std::move(Corners)},
                      {"plans", std::move(Plans)},
                      {"all_plans", Frontier.size()},
                      {"abridged", Shown < Frontier.size()},
                      {"measured", Options.IsMeasured}};
}

static json::Value orFalse(const std::string &Text) {
  return Text.empty() ? json::Value(false) : Text;
}

Expected<std::string> reportFaults(StringRef Path) {
  Expected<Results> Campaign = readResults(Path);
  if (!Campaign)
    return Campaign.takeError();
  json::Array Tables;
  if (!Campaign->Kernels.empty())
    Tables.push_back(table(Campaign->Kernels, /*IsOfGuard=*/false));
  uint64_t Runs = 0, NeverFired = 0;
  for (const KernelResult &Kernel : Campaign->Kernels) {
    Runs += Kernel.Outcomes.runs();
    NeverFired += Kernel.Outcomes.Counts[Unfired];
  }
  if (!Campaign->GuardKernels.empty())
    Tables.push_back(table(Campaign->GuardKernels, /*IsOfGuard=*/true));

  Estimate Overall = overallSDC(Campaign->Kernels, Exposure::Results);
  json::Array Lines = vulnerableLines(Campaign->Kernels, Overall.Value);
  bool HasLines = !Lines.empty();
  json::Array Caveats;
  for (const std::string &Text : Campaign->Caveats)
    Caveats.push_back(json::Object{{"text", Text}});
  std::vector<std::string> Words = Campaign->Environment;
  append_range(Words, Campaign->Command);
  StringRef Program =
      Campaign->Command.empty() ? "a program" : StringRef(Campaign->Command[0]);
  return renderPage(
      "faults.html",
      json::Object{
          {"title", ("Faults in " + sys::path::filename(Program)).str()},
          {"source", Campaign->source()},
          {"command", orFalse(join(Words, " "))},
          {"caveats", std::move(Caveats)},
          {"model", orFalse(Campaign->Model)},
          {"judge", orFalse(Campaign->Judge)},
          {"seed", utostr(Campaign->Seed)},
          {"faults", Campaign->FaultsPerRun},
          {"permanent", Campaign->IsPermanent},
          {"unit", Campaign->BreaksMultiprocessor ? "multiprocessor" : "lane"},
          {"independent", Campaign->AreIndependent},
          {"all_runs", Runs ? json::Value(Runs) : false},
          {"unfired", NeverFired ? json::Value(NeverFired) : false},
          {"overall", formatShare(Overall.Value)},
          {"overall_interval", interval(Overall)},
          {"tables", std::move(Tables)},
          {"frontier", frontierChart(*Campaign)},
          {"has_lines", HasLines},
          {"lines", std::move(Lines)}});
}

} // namespace ckpt::tool
