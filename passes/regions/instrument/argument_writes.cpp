#include "regions/instrument/argument_writes.h"

#include "regions/backup.h"
#include "regions/instrument/link_time.h"
#include "regions/instrument/overrides.h"
#include "regions/instrument/writes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ckpt {

uint64_t argumentBit(unsigned Number) {
  return uint64_t(1) << std::min(Number, abi::MaxTrackedArguments);
}

/// Returns the arguments that \p Address may be based on. The function's own
/// frame does not count.
static uint64_t argumentsBehind(const Value *Address) {
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
  uint64_t Arguments = 0;
  for (const Value *Object : Objects)
    if (auto *Parameter = dyn_cast<Argument>(Object))
      Arguments |=
          Parameter->hasByValAttr() ? 0 : argumentBit(Parameter->getArgNo());
    else if (!isa<AllocaInst>(Object))
      Arguments |= abi::WritesAnywhere;
  return Arguments;
}

uint64_t ArgumentWrites::ofCall(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  // A function that is declared pure may set errno. A description holds for
  // certain only if the program may have no function by that name.
  if (const Effects *Described = Callee ? Table.find(*Callee) : nullptr) {
    bool HasNone =
        Described->size() == 1 && Described->front().TheKind == Effect::None;
    return Call.doesNotAccessMemory() ||
                   (HasNone &&
                    (Call.onlyReadsMemory() || !mayOverrideLibrary(*Callee)))
               ? 0
               : abi::WritesAnywhere;
  }
  if (!Call.mayWriteToMemory())
    return 0;
  if (Call.hasFnAttr(DescribedAttribute))
    return abi::WritesAnywhere;

  uint64_t Written = Callee ? ofCallTo(*Callee) : abi::WritesAnywhere;
  if (Written & abi::WritesAnywhere)
    return abi::WritesAnywhere;
  uint64_t Arguments = 0;
  for (const Use &Passed : Call.args())
    if (Written & argumentBit(Passed.getOperandNo()))
      Arguments |= argumentsBehind(Passed);
  return Arguments;
}

uint64_t ArgumentWrites::of(Instruction &I) {
  if (Value *Address = writtenAddress(I); Address && !isRelease(I))
    return argumentsBehind(Address);
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(Call))
    return ofCall(*Call);
  return I.mayWriteToMemory() && !isAssumeLikeIntrinsic(&I) &&
                 !isa<VAEndInst>(I)
             ? abi::WritesAnywhere
             : 0;
}

uint64_t ArgumentWrites::ofDefinition(Function &F) {
  // A recursive call finds this initial value, which is the conservative one.
  auto [Entry, IsNew] = Known.try_emplace(&F, abi::WritesAnywhere);
  if (!IsNew || F.isDeclaration() || Table.find(F) ||
      F.hasFnAttribute(Attribute::Naked) || F.isPresplitCoroutine())
    return Entry->second;
  uint64_t Arguments = 0;
  for (Instruction &I : instructions(F)) {
    if (!rt::isRangeNote(I))
      Arguments |= of(I);
    if (Arguments & abi::WritesAnywhere)
      break;
  }
  return Known[&F] = Arguments;
}

uint64_t ArgumentWrites::ofCallTo(Function &F) {
  // Another file's copy of an inline function may write more than this one.
  return F.hasExactDefinition() && F.isDSOLocal() ? ofDefinition(F)
                                                  : abi::WritesAnywhere;
}

} // namespace ckpt
