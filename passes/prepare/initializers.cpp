// Half an object shows only in the cleanups. An exception at the marker would
// delete it, or destroy its members, while the normal path does neither:
//
//   start_ckpt();
//   return {make(), try_commit(ok)};     unwinding destroys the first member
//
// So a noexcept function shows nothing, nor does code with -fno-exceptions.

#include "prepare/initializers.h"

#include "prepare/destructors.h"
#include "prepare/markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace ckpt {

constexpr StringLiteral InInitializer = "ckpt-in-initializer";

/// Whether \p Object is a variable, which a scope's end destroys, or which
/// lasts for as long as the program runs after \p Commit.
static bool isWholeVariable(Value &Object, const CallBase &Commit) {
  if (!isa<AllocaInst, Argument>(Object))
    return false;
  SetVector<const BasicBlock *> After;
  After.insert(Commit.getParent());
  for (unsigned I = 0; I < After.size(); ++I)
    for (const BasicBlock *Next : successors(After[I]))
      if (!Next->isEHPad())
        After.insert(Next);
  auto Returns = [](const BasicBlock *BB) {
    return isa<ReturnInst>(BB->getTerminator());
  };
  return none_of(After, Returns) ||
         any_of(destructorCalls(Object), [&](const CallBase *Destructor) {
           return After.contains(Destructor->getParent());
         });
}

static bool beginsHandler(const Instruction &I) {
  return calleeName(I) == "__cxa_begin_catch";
}

/// What \p Cleanup destroys or deletes.
static SmallVector<const Value *> objectsOf(const BasicBlock &Cleanup) {
  SmallVector<const Value *> Objects;
  for (const Instruction &I :
       make_range(Cleanup.begin(), find_if(Cleanup, beginsHandler)))
    if (isDestructor(calleeName(I)) || isDeallocator(calleeName(I)))
      getUnderlyingObjects(cast<CallBase>(I).getArgOperand(0), Objects,
                           /*LI=*/nullptr, /*MaxLookup=*/0);
  return Objects;
}

static bool isThis(const Value &Object) {
  auto *Load = dyn_cast<LoadInst>(&Object);
  return Load && Load->getParent()->isEntryBlock();
}

static bool endsInInitializer(const CallBase &Start, const CallBase &Commit,
                              const UnwindChains &Chains) {
  // What was half made at the start has the whole region in its initialiser.
  auto AtStart = Chains.lookup(&Start);
  // A handler hides what lies beyond it, such as a constructor's own members.
  bool IsCaught = any_of(
      AtStart, [](const BasicBlock *BB) { return any_of(*BB, beginsHandler); });
  for (const BasicBlock *Cleanup : Chains.lookup(&Commit))
    if (!AtStart.contains(Cleanup))
      for (const Value *Object : objectsOf(*Cleanup))
        if (!(IsCaught && isThis(*Object)) &&
            !isWholeVariable(const_cast<Value &>(*Object), Commit))
          return true;
  return false;
}

void markCommitsInInitializers(const RegionFlow &Flow,
                               const UnwindChains &Chains) {
  for (const auto &[Key, Variant] : Flow.variants())
    if (auto *Commit = dyn_cast<CallBase>(&Key.first->front());
        Commit && isCommitMarker(*Commit) &&
        endsInInitializer(*Variant.Inside->Start, *Commit, Chains))
      Commit->addFnAttr(Attribute::get(Commit->getContext(), InInitializer));
}

bool isInInitializer(const CallInst &Commit) {
  return Commit.hasFnAttr(InInitializer);
}

} // namespace ckpt
