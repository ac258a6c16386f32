// Integer atomics commute, so their order shows only in the values that they
// return. Two uses of those are harmless: the loop that retries a
// compare-and-swap, and the ticket by which a block learns that it is the last.

#include "gpu/analysis/variation.h"

#include "gpu/analysis/pointer_origins.h"
#include "support/runtime_function.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ckpt {

using Slice = SmallSetVector<const Value *, 16>;

/// Returns \p Source, and all that is computed from it in its function.
static Slice forwardSlice(const Instruction &Source) {
  Slice Reached;
  Reached.insert(&Source);
  for (size_t Index = 0; Index != Reached.size(); ++Index)
    Reached.insert_range(Reached[Index]->users());
  return Reached;
}

static bool dependsOnGridSize(const Value *V, unsigned Depth = 6) {
  auto *I = dyn_cast<Instruction>(V);
  return I && Depth &&
         (calleeName(*I).contains(".nctaid.") ||
          any_of(I->operands(), [&](const Value *Operand) {
            return dependsOnGridSize(Operand, Depth - 1);
          }));
}

static bool isTicket(const AtomicRMWInst &Update) {
  return all_of(Update.users(), [](const User *U) {
    auto *Test = dyn_cast<ICmpInst>(U);
    return Test && Test->isEquality() && dependsOnGridSize(Test);
  });
}

static Variation classify(const AtomicRMWInst &Update) {
  if (!isTicket(Update))
    return {Variation::Arbitrary, &Update,
            "uses the value that an atomic returns"};
  if (Update.getOperation() == AtomicRMWInst::Xchg &&
      !isa<Constant>(Update.getValOperand()))
    return {Variation::Arbitrary, &Update,
            "keeps the value of whichever atomic exchange comes last"};
  if (is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub},
                   Update.getOperation()))
    return {Variation::Rounding, &Update,
            "adds floating-point values with atomics"};
  return {};
}

static Variation classify(const AtomicCmpXchgInst &Swap) {
  Slice Uses = forwardSlice(Swap);
  bool Retries = Uses.contains(Swap.getCompareOperand());
  if (!Retries || any_of(Uses, IsaPred<StoreInst>))
    return {Variation::Arbitrary, &Swap,
            "uses a compare-and-swap that the first thread to come wins"};
  auto Rounds = [](const Value *V) {
    return (isa<BinaryOperator>(V) && V->getType()->isFPOrFPVectorTy()) ||
           calleeName(*V).contains(".fm");
  };
  if (any_of(Uses, Rounds))
    return {Variation::Rounding, &Swap,
            "adds floating-point values with atomics"};
  return {};
}

static bool readsTimeOrPlace(const Instruction &I) {
  StringRef Name = calleeName(I);
  return Name.consume_front("llvm.nvvm.read.ptx.sreg.") &&
         is_contained({"clock", "clock64", "globaltimer", "smid"}, Name);
}

/// A barrier of the whole grid keeps its count in the driver's memory. CUDA's
/// other barriers can be told only by the headers that they come from.
static bool isOfBarrier(const Instruction &Atomic,
                        const PointerOrigins &Pointers) {
  for (const DILocation *At = Atomic.getDebugLoc(); At; At = At->getInlinedAt())
    if (StringRef File = At->getFilename();
        File.ends_with("/cooperative_groups/details/sync.h") ||
        File.ends_with("/cuda/pipeline") || File.contains("/__barrier/"))
      return true;
  return all_of(Pointers.of(Atomic.getOperand(0)),
                [](const Origin &O) { return O.Kind == Origin::Heap; });
}

Variation findVariation(const PointerOrigins &Pointers) {
  auto IsOutput = [&](const Value *V) {
    auto *Store = dyn_cast<StoreInst>(V);
    return Store && !all_of(Pointers.of(Store->getPointerOperand()),
                            [](const Origin &O) {
                              return O.Kind == Origin::Private ||
                                     O.Kind == Origin::Heap;
                            });
  };
  Variation Found;
  for (const Function *F : Pointers.functions())
    for (const Instruction &I : instructions(F)) {
      if (auto *Update = dyn_cast<AtomicRMWInst>(&I);
          Update && !isOfBarrier(I, Pointers))
        Found.add(classify(*Update));
      else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
        Found.add(classify(*Swap));
      else if (readsTimeOrPlace(I) && any_of(forwardSlice(I), IsOutput))
        Found.add({Variation::Arbitrary, &I,
                   "stores a clock or the number of a multiprocessor"});
      else if (IsOutput(&I) && I.getOperand(0)->getType()->isPointerTy() &&
               any_of(Pointers.of(I.getOperand(0)),
                      [](const Origin &O) { return O.Kind == Origin::Heap; }))
        Found.add({Variation::Arbitrary, &I,
                   "stores an address that malloc returns"});
    }
  return Found;
}

} // namespace ckpt
