// Parses a plan's JSON, and matches its entries to kernels by name and file.

#include "gpu/guard/plan.h"

#include "gpu/guard/kernel_table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <cmath>
#include <set>

using namespace llvm;

static cl::opt<std::string>
    PlanPath("ckpt-plan", cl::value_desc("file"),
             cl::desc("Guard every launch of the kernels in this plan"));

namespace ckpt {

constexpr int64_t PlanVersion = 1;

/// json::ObjectMapper finds this by argument-dependent lookup.
static bool fromJSON(const json::Value &V, PlanEntry &Entry, json::Path Path) {
  json::ObjectMapper Fields(V, Path);
  std::optional<std::string> Symbol, File, Mode;
  std::optional<double> Tolerance, Sample;
  if (!Fields || !Fields.map("name", Entry.Name) ||
      !Fields.map("symbol", Symbol) || !Fields.map("file", File) ||
      !Fields.map("mode", Mode) || !Fields.map("tolerance", Tolerance) ||
      !Fields.map("sample", Sample) || !Fields.mapOptional("in", Entry.Ins) ||
      !Fields.mapOptional("out", Entry.Outs))
    return false;
  Entry.Symbol = Symbol.value_or("");
  Entry.File = sys::path::filename(File.value_or(""));
  Entry.IsTmr = Mode == "tmr";
  Entry.Tolerance = Tolerance.value_or(0);
  Entry.Sample = Sample.value_or(1);

  if (StringRef(Entry.Name).trim().empty())
    Path.field("name").report("expected a kernel's name");
  else if (Mode && Mode != "dmr" && Mode != "tmr")
    Path.field("mode").report(R"(expected "dmr" or "tmr")");
  else if (Entry.Tolerance < 0 || !std::isfinite(Entry.Tolerance))
    Path.field("tolerance").report("expected a finite number, not negative");
  else if (Entry.Sample <= 0 || Entry.Sample > 1)
    Path.field("sample").report("expected more than 0, and at most 1");
  else if (Entry.isWildcard() && Entry.Ins.size() + Entry.Outs.size() > 0)
    Path.field("name").report(R"(expected a kernel's name with "in" or "out")");
  else
    return true;
  return false;
}

void warnOfPlan(LLVMContext &Context, const Twine &Problem) {
  Context.diagnose(DiagnosticInfoGeneric(
      "the plan '" + PlanPath + "' " + Problem, DS_Warning));
}

/// A field that is misspelt would leave a kernel with the default.
static void warnOfUnknownFields(LLVMContext &Context,
                                const json::Array &Kernels) {
  std::set<std::string> Unknown;
  for (const json::Value &Kernel : Kernels)
    for (const auto &Field : *Kernel.getAsObject())
      Unknown.insert(Field.first.str());
  for (const char *Known :
       {"name", "symbol", "file", "mode", "tolerance", "sample", "in", "out"})
    Unknown.erase(Known);
  for (const std::string &Key : Unknown)
    warnOfPlan(Context, "gives a kernel the unknown field '" + Key +
                            "', which is ignored");
}

static Expected<std::vector<PlanEntry>> parsePlan(LLVMContext &Context) {
  auto File = MemoryBuffer::getFile(PlanPath);
  if (!File)
    return errorCodeToError(File.getError());
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Whole = json::parse(Text);
  if (!Whole)
    return createStringError("it is not JSON: " + toString(Whole.takeError()));

  json::Path::Root Root("plan");
  json::ObjectMapper Fields(*Whole, Root);
  std::string Format = "ckpt-plan";
  int64_t Version = PlanVersion;
  if (!Fields || !Fields.mapOptional("format", Format) ||
      !Fields.mapOptional("version", Version))
    return Root.getError();
  if (Format != "ckpt-plan")
    return createStringError(
        "its format is '" + Format +
        "', not 'ckpt-plan'; make a plan with 'ckpt plan'");
  if (Version < 1 || Version > PlanVersion)
    return createStringError("it is ckpt-plan version " + Twine(Version) +
                             ", and this compiler reads version " +
                             Twine(PlanVersion));
  std::vector<PlanEntry> Entries;
  if (!Fields.map("kernels", Entries))
    return Root.getError();
  warnOfUnknownFields(Context, *Whole->getAsObject()->getArray("kernels"));
  return Entries;
}

std::vector<PlanEntry> readPlan(LLVMContext &Context) {
  if (PlanPath.getNumOccurrences() == 0)
    return {};
  Expected<std::vector<PlanEntry>> Entries = parsePlan(Context);
  if (Entries)
    return std::move(*Entries);
  Context.emitError("cannot use the plan '" + PlanPath +
                    "': " + toString(Entries.takeError()));
  return {};
}

/// Drops white space and "(anonymous namespace)::", which a hand-written name
/// is likely to lack.
static std::string normalize(StringRef Name) {
  std::string Result;
  while (!Name.empty())
    if (!Name.consume_front("(anonymous namespace)::")) {
      if (!isSpace(Name.front()))
        Result += Name.front();
      Name = Name.drop_front();
    }
  return Result;
}

/// A name with no template arguments or parameters stands for all of them.
static bool isCalled(const Function &Kernel, StringRef Given) {
  std::string Wanted = normalize(Given), Name = normalize(sourceName(Kernel));
  std::string Demangled = demangle(portableName(Kernel));
  StringRef Signature = Demangled;
  Signature.consume_front("void ");
  return Given == Kernel.getName() || Wanted == Name ||
         Wanted == normalize(Signature) ||
         Wanted == StringRef(Name).split('<').first;
}

/// Only base names are compared, so that a plan outlives its build directory.
static bool isFrom(const Function &Kernel, StringRef File) {
  const DISubprogram *Source = Kernel.getSubprogram();
  return File == sys::path::filename(Kernel.getParent()->getSourceFileName()) ||
         (Source && File == sys::path::filename(Source->getFilename()));
}

/// Other files may have their own kernel of this name. On the device side every
/// kernel is external, so only its mangling tells.
static bool isFileLocal(const Function &Kernel) {
  const DISubprogram *Source = Kernel.getSubprogram();
  return Kernel.hasLocalLinkage() || (Source && Source->isLocalToUnit()) ||
         Kernel.getName().starts_with("_ZL") ||
         Kernel.getName().contains("_GLOBAL__N_");
}

SmallVector<const Function *>
PlanEntry::select(ArrayRef<const Function *> Kernels) const {
  SmallVector<const Function *> Found;
  for (const Function *Kernel : Kernels) {
    if (!File.empty() && isFileLocal(*Kernel) && !isFrom(*Kernel, File))
      continue;
    if (!isCalled(*Kernel, Name))
      continue;
    if (Kernel->getName() == Symbol)
      return {Kernel};
    Found.push_back(Kernel);
  }
  return Found;
}

} // namespace ckpt
