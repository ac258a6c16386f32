#include "regions/instrument/inline_asm.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt {

/// These carry a memory clobber to order accesses, and write nothing.
static bool isBarrier(const InlineAsm &Asm) {
  return is_contained({"", "nop", "pause", "rep; nop", "yield", "mfence",
                       "lfence", "sfence", "rdtsc", "rdtscp", "cpuid", "isb",
                       "dmb sy", "dmb ish", "dmb ishld", "dmb ishst", "dsb sy",
                       "dsb ish"},
                      StringRef(Asm.getAsmString()).trim());
}

std::optional<SmallVector<std::pair<Value *, uint64_t>, 2>>
assemblyOutputs(const CallBase &Call) {
  const auto &Asm = cast<InlineAsm>(*Call.getCalledOperand());
  SmallVector<std::pair<Value *, uint64_t>, 2> Outputs;
  if (isBarrier(Asm))
    return Outputs;

  unsigned Argument = 0;
  for (const InlineAsm::ConstraintInfo &Operand : Asm.ParseConstraints()) {
    if (Operand.Type == InlineAsm::isClobber &&
        is_contained(Operand.Codes, "{memory}"))
      return std::nullopt;
    if (Operand.Type == InlineAsm::isOutput && Operand.isIndirect) {
      uint64_t Size = Call.getDataLayout().getTypeStoreSize(
          Call.getParamElementType(Argument));
      // A size of zero stands for an array of unknown length.
      if (Size == 0)
        return std::nullopt;
      Outputs.emplace_back(Call.getArgOperand(Argument), Size);
    }
    Argument += Operand.hasArg();
  }
  return Outputs;
}

enum class Role { Label, Operation, Operand };

/// Calls \p Visit on each name in \p Text. Labels that are numbers, or that
/// hold ${:uid}, may be repeated, and do not count as labels.
static void forEachName(StringRef Text,
                        function_ref<void(StringRef, Role)> Visit) {
  auto IsInName = [](char C) { return isAlnum(C) || C == '_' || C == '.'; };
  bool StartsStatement = true;
  for (char Previous = 0; !Text.empty();) {
    StringRef Token = Text.take_while(IsInName);
    if (Token.empty())
      Token = Text.take_front(Text.starts_with("${") ? Text.find('}') : 1);
    Text = Text.drop_front(Token.size());
    if (IsInName(Token.front()) && Previous != '%') {
      bool IsLabel = StartsStatement && Text.starts_with(":");
      if (!isDigit(Token.front()) && Previous != '}')
        Visit(Token, IsLabel           ? Role::Label
                     : StartsStatement ? Role::Operation
                                       : Role::Operand);
      StartsStatement = IsLabel;
    }
    StartsStatement |= is_contained({";", "\n"}, Token);
    Previous = Token.back();
  }
}

static const InlineAsm *assemblyOf(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
}

static void forEachName(const Function &F,
                        function_ref<void(StringRef, Role)> Visit) {
  for (const Instruction &I : instructions(F))
    if (const InlineAsm *Asm = assemblyOf(I))
      forEachName(Asm->getAsmString(), Visit);
}

static StringSet<> labelsOf(const Function &F) {
  StringSet<> Labels;
  forEachName(F, [&](StringRef Name, Role Its) {
    if (Its == Role::Label)
      Labels.insert(Name);
  });
  return Labels;
}

/// Whether the assembler would refuse to see a directive of \p F twice.
static bool hasUniqueDefinition(const Function &F) {
  bool Defines = false, AllowsRepeats = false;
  forEachName(F, [&](StringRef Name, Role Its) {
    if (Its != Role::Operation)
      return;
    Defines |= is_contained({".macro", ".equiv", ".eqv", ".lcomm"}, Name);
    AllowsRepeats |= is_contained({".purgem", ".ifndef"}, Name);
  });
  return Defines && !AllowsRepeats;
}

bool isPinnedByAssembly(const Function &F) {
  if (F.hasFnAttribute(Attribute::Naked) || hasUniqueDefinition(F))
    return true;
  StringSet<> Labels = labelsOf(F);
  if (Labels.empty())
    return false;

  // A directive may export a label, or make it the name of data.
  const Module &M = *F.getParent();
  bool IsPinned = false;
  forEachName(F, [&](StringRef Name, Role Its) {
    IsPinned |= Its == Role::Label
                    ? M.getNamedValue(Name) != nullptr
                    : Its == Role::Operation && Name.starts_with(".") &&
                          !Name.ends_with("align");
  });
  auto FindLabels = [&](StringRef Name, Role Its) {
    IsPinned |= Its == Role::Operand && Labels.contains(Name);
  };
  forEachName(M.getModuleInlineAsm(), FindLabels);
  for (const Function &Other : M)
    if (&Other != &F)
      forEachName(Other, FindLabels);
  return IsPinned;
}

void renameAssemblyLabels(Function &Copy) {
  StringSet<> Labels = labelsOf(Copy);
  for (Instruction &I : instructions(Copy)) {
    const InlineAsm *Asm = assemblyOf(I);
    if (!Asm || Labels.empty())
      continue;
    StringRef Old = Asm->getAsmString();
    std::string New;
    const char *Copied = Old.begin();
    forEachName(Old, [&](StringRef Name, Role Its) {
      if (Its != Role::Operation && Labels.contains(Name))
        New.append(std::exchange(Copied, Name.end()), Name.end()) += ".ckpt";
    });
    New.append(Copied, Old.end());
    cast<CallBase>(I).setCalledOperand(
        InlineAsm::get(Asm->getFunctionType(), New, Asm->getConstraintString(),
                       Asm->hasSideEffects(), Asm->isAlignStack(),
                       Asm->getDialect(), Asm->canThrow()));
  }
}

} // namespace ckpt
