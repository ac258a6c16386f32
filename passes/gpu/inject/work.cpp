// Bytes are those that each thread asks for, with no cache in between. An
// atomic both loads and stores. Memory counts as global unless it is plainly
// local, shared or constant.

#include "gpu/inject/work.h"

#include "gpu-ckpt/inject/abi.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace ckpt {

static bool isGlobal(const Value *Pointer) {
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
  return any_of(Objects, [](const Value *Object) {
    auto *Parameter = dyn_cast<Argument>(Object);
    return !isa<AllocaInst, ConstantData>(Object) &&
           !(Parameter && Parameter->hasByValAttr()) &&
           Object->getType()->getPointerAddressSpace() <=
               NVPTXAS::ADDRESS_SPACE_GLOBAL;
  });
}

static bool isExecuted(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return !isa<PHINode, AllocaInst, FreezeInst, BitCastInst, AddrSpaceCastInst>(
             I) &&
         !(Call && Call->isAssumeLikeIntrinsic());
}

/// Returns null if \p I touches no global memory.
static Value *bytesMovedBy(Instruction &I, IRBuilderBase &B) {
  if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
    auto *Copy = dyn_cast<MemTransferInst>(Block);
    unsigned Times = isGlobal(Block->getRawDest()) +
                     (Copy && isGlobal(Copy->getRawSource()));
    return B.CreateMul(B.CreateZExt(Block->getLength(), B.getInt64Ty()),
                       B.getInt64(Times));
  }
  const DataLayout &DL = I.getDataLayout();
  if (isa<LoadInst, StoreInst>(I) && isGlobal(getLoadStorePointerOperand(&I)))
    return B.getInt64(DL.getTypeStoreSize(getLoadStoreType(&I)));
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && isGlobal(I.getOperand(0)))
    return B.getInt64(2 * DL.getTypeStoreSize(I.getOperand(1)->getType()));
  return nullptr;
}

void countWork(Function &F) {
  for (BasicBlock &Block : F) {
    SmallVector<Instruction *> Own(make_pointer_range(Block));
    IRBuilder<> B(Block.getTerminator());
    auto Add = [&](size_t Field, Value *Amount) {
      Value *Total =
          B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), std::prev(F.arg_end()),
                                       offsetof(inject::Thread, work) + Field);
      B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Total), Amount),
                    Total);
    };
    Value *Bytes = B.getInt64(0);
    for (Instruction *I : Own)
      if (Value *Moved = bytesMovedBy(*I, B))
        Bytes = B.CreateAdd(Bytes, Moved);
    if (Bytes != B.getInt64(0))
      Add(offsetof(inject::Work, globalBytes), Bytes);
    Add(offsetof(inject::Work, instructions),
        B.getInt64(count_if(make_pointee_range(Own), isExecuted)));
  }
}

} // namespace ckpt
