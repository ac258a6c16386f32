// Only the link can tell whether a function was built with ckpt. So for
// --ckpt-list-unknown, ckpt-list-calls writes each file's call graph into a
// section that is not loaded, and the drivers search the linked graph. See
// tools/driver/unknown_calls.cpp for the format.

#include "regions/analysis/open_regions.h"
#include "regions/effects/apply.h"
#include "regions/effects/table.h"
#include "regions/instrument/inline_asm.h"
#include "regions/passes.h"
#include "regions/runtime.h"
#include "regions/source_lines.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ckpt {
namespace {

class CallLister {
public:
  explicit CallLister(Module &M) : M(M), Table(EffectsTable::get(M)) {}

  void run() {
    for (Function &F : M) {
      if (F.hasAddressTaken() && !isSettled(F))
        addEdge(nodeOf(*F.getFunctionType()), F, "", mayBeUnknown(F));
      if (!F.isDeclaration() && !isPinnedByAssembly(F))
        addDefinition(F);
    }
    for (GlobalAlias &Alias : M.aliases())
      if (auto *F = dyn_cast_or_null<Function>(Alias.getAliaseeObject()))
        addEdge(nodeOf(Alias), *F, "", /*IsListed=*/false);
    for (GlobalIFunc &Chosen : M.ifuncs())
      add(nodeOf(Chosen), nodeOf(*Chosen.getValueType()));

    std::string Assembly;
    raw_string_ostream OS(Assembly);
    OS << ".pushsection .ckpt.calls, \"\"; .ascii \"";
    OS.write_escaped(Text) << "\"; .popsection";
    M.appendModuleInlineAsm(Assembly);
  }

private:
  std::string nodeOf(const GlobalValue &Symbol) const {
    StringRef Name = GlobalValue::dropLLVMManglingEscape(Symbol.getName());
    return Symbol.hasLocalLinkage() ? (M.getSourceFileName() + ":" + Name).str()
                                    : Name.str();
  }

  /// A call through a pointer may reach each function of the same type whose
  /// address is taken.
  static std::string nodeOf(const Type &Signature) {
    std::string Name;
    raw_string_ostream(Name) << Signature;
    return Name;
  }

  /// Whether a region can call \p F without looking at its definition.
  bool isSettled(const Function &F) const {
    return F.isIntrinsic() || F.getName().starts_with("__ckpt_") ||
           F.hasFnAttribute(UntrackedAttribute) || Table.find(F) ||
           (F.onlyReadsMemory() && F.isDeclaration() &&
            !F.hasFnAttribute(DeclaredPureAttribute));
  }

  /// No rollback can follow a function that ends the program.
  static bool mayBeUnknown(const Function &F) {
    return !F.hasFnAttribute(DeclaredPureAttribute) &&
           !(F.doesNotReturn() && F.doesNotThrow());
  }

  void add(StringRef Caller, StringRef Callee = "", StringRef Line = "",
           StringRef What = "") {
    raw_string_ostream(Text)
        << Caller << '\t' << Callee << '\t' << Line << '\t' << What << '\n';
  }

  void addEdge(StringRef Caller, const GlobalValue &Callee, StringRef Line,
               bool IsListed) {
    StringRef Name = GlobalValue::dropLLVMManglingEscape(Callee.getName());
    add(Caller, nodeOf(Callee), Line,
        IsListed ? "'" + demangle(Name) + "'" : "");
  }

  void addTarget(StringRef Caller, const Value &Target, const CallBase &Call) {
    auto *F = dyn_cast<Function>(&Target);
    if (auto *Named = dyn_cast<GlobalValue>(&Target);
        Named && !(F && isSettled(*F)))
      addEdge(Caller, *Named, sourceLineOf(Call), !F || mayBeUnknown(*F));
  }

  void addCall(StringRef Caller, const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    const Effects *Described = Callee ? Table.find(*Callee) : nullptr;
    if (Call.isInlineAsm()) {
      if (!assemblyOutputs(Call))
        add(Caller, "asm", sourceLineOf(Call), "inline assembly");
    } else if (Call.isIndirectCall()) {
      add(Caller, nodeOf(*Call.getFunctionType()), sourceLineOf(Call));
    } else if (!Described) {
      addTarget(Caller, *Call.getCalledOperand(), Call);
    } else if (!fitsEffects(Call, *Described)) {
      addEdge(Caller, *Callee, sourceLineOf(Call), /*IsListed=*/true);
    } else {
      for (const Effect &E : *Described)
        if (E.TheKind == Effect::Callback)
          addTarget(Caller, *Call.getArgOperand(E.Operands[0].Number), Call);
    }
  }

  void addDefinition(Function &F) {
    add(nodeOf(F));
    OpenRegions Regions(F);
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      if (!isSettled(F))
        addCall(nodeOf(F), *Call);
      if (calleeName(I) == "ckpt_record" && Call->arg_size() == 3)
        addTarget("@" + sourceLineOf(I), *Call->getArgOperand(1), *Call);
      if (Regions.depthAt(I) > 0) {
        auto *Begin = dyn_cast_or_null<Instruction>(Regions.regionAt(I));
        addCall("@" + sourceLineOf(Begin ? *Begin : I), *Call);
      }
    }
  }

  Module &M;
  const EffectsTable &Table;
  std::string Text;
};

} // namespace

PreservedAnalyses ListCallsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!M.getModuleFlag(InstrumentedFlag))
    CallLister(M).run();
  return PreservedAnalyses::all();
}

} // namespace ckpt
