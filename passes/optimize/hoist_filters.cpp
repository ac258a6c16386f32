// A loop that writes all over an array often follows one that cleared it:
//
//   memset(count, 0, 4 * m);      backed up as one range
//   for (i = 0; i < n; i++)
//     count[key[i]]++;            backed up only outside that range
//
// The range's backup need not have run, so its bounds are kept in variables
// that each start of the region empties.

#include "optimize/hoist_context.h"

#include "support/open_regions.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;

namespace ckpt {

/// The array that \p Pointer indexes in \p L.
static Value *indexedArray(Value *Pointer, const Loop &L) {
  while (auto *Element = dyn_cast<GetElementPtrInst>(Pointer)) {
    if (L.isLoopInvariant(Element))
      break;
    Pointer = Element->getPointerOperand();
  }
  return Pointer;
}

static void filter(Backup B, Backup Range, Instruction &RegionStart,
                   HoistContext &Context) {
  IRBuilder<> Builder(Range.call());
  Type *Word = Builder.getInt64Ty();
  AllocaInst *First = Context.createVariable(RegionStart, Builder.getInt64(0));
  AllocaInst *Places = Context.createVariable(RegionStart, Builder.getInt64(0));
  Builder.CreateStore(Builder.CreatePtrToInt(Range.address(), Word), First);
  Builder.CreateStore(Builder.CreateBinaryIntrinsic(
                          Intrinsic::usub_sat, Range.size(),
                          Builder.CreateSub(B.size(), Builder.getInt64(1))),
                      Places);
  Range.setHasSoleStore(false);

  Builder.SetInsertPoint(B.call());
  Context.reportHoisted(B, "Filter", "for the addresses in an earlier range");
  Context.guardOutside(B, Builder.CreateLoad(Word, First),
                       Builder.CreateLoad(Word, Places));
}

void filterByEarlierRanges(Function &F, HoistContext &Context) {
  OpenRegions Regions(F);
  DenseMap<std::pair<const Value *, const SCEV *>, Backup> Ranges;
  SmallVector<std::tuple<Backup, Backup, Instruction *>> Filters;
  for (Backup B : backupsIn(ReversePostOrderTraversal<Function *>(&F))) {
    auto *Region = const_cast<Value *>(Regions.regionAt(*B.call()));
    if (!Region || B.isPartial() || Context.Guarded.contains(B.call()))
      continue;
    Loop *L = Context.LI.getLoopFor(B.block());
    if (B.constantSize().value_or(INT64_MAX) > int64_t(abi::MaxShortBackup)) {
      Ranges.try_emplace({Region, Address::of(B.address(), Context.SE).Base},
                         B);
    } else if (L && B.constantSize() > 0 && staysInRegion(*L) &&
               !L->isLoopInvariant(B.address())) {
      Value *Array = indexedArray(B.address(), *L);
      auto Range = Ranges.find({Region, Address::of(Array, Context.SE).Base});
      auto *Start = dyn_cast<Instruction>(Region);
      if (Range != Ranges.end())
        Filters.emplace_back(B, Range->second,
                             Start ? Start
                                   : &*F.front().getFirstNonPHIOrDbgOrAlloca());
    }
  }
  for (auto [B, Range, Start] : Filters)
    filter(B, Range, *Start, Context);
}

} // namespace ckpt
