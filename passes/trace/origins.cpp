#include "trace/origins.h"

#include "trace/hooks.h"
#include "trace/library.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ckpt::trace {

using CallerSet = SmallPtrSetImpl<const Function *>;
using CallPredicate = bool (*)(const CallBase &);

static bool allocates(const CallBase &Call) {
  const TraceEffects *D = describe(Call);
  return D && isAllocator(*D);
}

/// Whether \p I may lead to a call that \p Matches, given the \p Known
/// functions that may.
static bool mayReach(const Instruction &I, CallPredicate Matches,
                     const CallerSet &Known) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->isInlineAsm())
    return false;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Known.contains(Callee) || Matches(*Call))
    return true;
  return Callee->isDeclaration() && !Callee->isIntrinsic() &&
         !Call->doesNotReturn() && !describe(*Call);
}

static void findCallers(const Module &M, CallPredicate Matches,
                        CallerSet &Callers) {
  SmallVector<const Function *> Work;
  for (const Function &F : M)
    if (any_of(instructions(F), [&](const Instruction &I) {
          return mayReach(I, Matches, Callers);
        }))
      Work.push_back(&F);
  while (!Work.empty()) {
    const Function *F = Work.pop_back_val();
    if (Callers.insert(F).second)
      for (const User *U : F->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Work.push_back(Call->getFunction());
  }
}

Origins::Origins(const Module &M) {
  findCallers(M, isSave, Savers);
  findCallers(M, allocates, Allocators);
}

bool Origins::maySave(const Instruction &I) const {
  return mayReach(I, isSave, Savers);
}

/// Searches backwards from each of \p Starts for an instruction that \p IsGoal.
/// A path ends at one that \p IsEnd.
static bool searchBack(SmallVector<const Instruction *> Starts,
                       function_ref<bool(const Instruction &)> IsGoal,
                       function_ref<bool(const Instruction &)> IsEnd) {
  SmallPtrSet<const Instruction *, 32> Seen;
  while (!Starts.empty()) {
    const Instruction *I = Starts.pop_back_val();
    if (IsGoal(*I))
      return true;
    if (IsEnd(*I) || !Seen.insert(I).second)
      continue;
    if (const Instruction *Previous = I->getPrevNode())
      Starts.push_back(Previous);
    else
      for (const BasicBlock *Before : predecessors(I->getParent()))
        Starts.push_back(Before->getTerminator());
  }
  return false;
}

bool Origins::isCarriedAcrossSave(const AllocaInst &Local) const {
  SmallVector<const Instruction *> Loads, Stores;
  for (const User *U : Local.users())
    if (isa<LoadInst, StoreInst>(U))
      (isa<LoadInst>(U) ? Loads : Stores).push_back(cast<Instruction>(U));
  auto MaySave = [&](const Instruction &I) { return maySave(I); };
  auto Overwrites = [&](const Instruction &I) {
    return isa<StoreInst>(I) && getLoadStorePointerOperand(&I) == &Local;
  };
  return searchBack(Loads, MaySave, Overwrites) &&
         searchBack(Stores, MaySave, [](const Instruction &) { return false; });
}

/// A block that std::vector allocates is named by the program's call of that.
static bool isInSystemHeader(const DILocation &Place) {
  return Place.getFilename().starts_with("/usr/") ||
         Place.getFilename().contains("/include/c++/");
}

SmallVector<CallBase *> Origins::sitesIn(Function &F) const {
  SmallVector<CallBase *> Sites;
  for (Instruction &I : instructions(F))
    if (const DILocation *Place = I.getDebugLoc();
        Place && Place->getLine() != 0 && !isInSystemHeader(*Place) &&
        mayReach(I, allocates, Allocators))
      Sites.push_back(cast<CallBase>(&I));
  return Sites;
}

static std::string textOf(const DILocation &Place) {
  return (Place.getFilename() + ":" + Twine(Place.getLine())).str();
}

void announceSites(Function &F, ArrayRef<CallBase *> Sites) {
  if (Sites.empty())
    return;
  IRBuilder<> B(&F.front(), F.front().begin());
  Value *Depth = hook::Depth(B);
  for (CallBase *Call : Sites) {
    B.SetInsertPoint(Call);
    hook::Site(B, Depth,
               B.CreateGlobalString(textOf(*Call->getDebugLoc()), "ckpt.site"));
  }
  for (BasicBlock &BB : F)
    if (isa<ReturnInst>(BB.getTerminator())) {
      B.SetInsertPoint(BB.getTerminator());
      hook::Site(B, Depth, ConstantPointerNull::get(B.getPtrTy()));
    }
}

static std::string sourceNameOf(const GlobalValue &GV) {
  return demangle(GlobalValue::dropLLVMManglingEscape(GV.getName()));
}

std::string nameOf(AllocaInst &Local) {
  // Without -g, the name is Clang's, which adds a number if two are the same.
  StringRef Name = Local.getName().split('.').first;
  for (const DbgVariableRecord *Declaration : findDVRDeclares(&Local))
    Name = Declaration->getVariable()->getName();
  // The earliest use is the start of its lifetime, at its declaration.
  const DILocation *First = nullptr;
  for (const User *U : Local.users())
    if (const DILocation *Place = cast<Instruction>(U)->getDebugLoc();
        Place && Place->getLine() != 0 &&
        (!First || Place->getLine() < First->getLine()))
      First = Place;
  return (Name.empty() ? "" : "'" + Name.str() + "', ") + "a local of '" +
         sourceNameOf(*Local.getFunction()) + "'" +
         (First ? " (" + textOf(*First) + ")" : "");
}

std::string nameOf(const GlobalVariable &GV) {
  const std::string Name = sourceNameOf(GV);
  const std::string File = " (" + GV.getParent()->getSourceFileName() + ")";
  // C's static locals are called FUNCTION.NAME.
  if (auto [Function, Rest] = StringRef(Name).split('.');
      !Rest.empty() && GV.getParent()->getFunction(Function))
    return ("'" + Rest.split('.').first + "', a static local of '" + Function +
            "'" + File)
        .str();
  return "'" + Name + "', a global" + File;
}

} // namespace ckpt::trace
