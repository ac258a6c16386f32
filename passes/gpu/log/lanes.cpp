// Masks are rotated, and each shuffle becomes one from a computed lane.

#include "gpu/log/lanes.h"

#include "gpu-ckpt/guard/log/abi.h"
#include "support/runtime_function.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace ckpt {

constexpr uint32_t LastLane = gpu::log::WarpSize - 1;

/// Returns the name of the intrinsic that \p I calls, without "llvm.nvvm.". The
/// assembly by which headers read a lane's registers counts as one.
static StringRef operationOf(const Instruction &I) {
  if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
    return StringSwitch<StringRef>(
               cast<InlineAsm>(Call->getCalledOperand())->getAsmString())
        .Case("mov.u32 $0, %laneid;", "read.ptx.sreg.laneid")
        .Case("mov.u32 $0, %lanemask_eq;", "read.ptx.sreg.lanemask.eq")
        .Case("mov.u32 $0, %lanemask_lt;", "read.ptx.sreg.lanemask.lt")
        .Default("");
  StringRef Name = calleeName(I);
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

bool namesLanes(const Instruction &I) {
  StringRef Name = operationOf(I);
  // A shuffle with a second result says whether its lane was in range.
  return !I.getType()->isStructTy() &&
         (is_contained({"activemask", "bar.warp.sync"}, Name) ||
          (Name.starts_with("vote.") && Name.ends_with(".sync")) ||
          any_of(std::array{"shfl.sync.", "match.any.sync.", "redux.sync.",
                            "read.ptx.sreg.lane"},
                 [&](StringRef Prefix) { return Name.starts_with(Prefix); }));
}

namespace {

class Shifter : IRBuilder<> {
public:
  Shifter(CallInst &Call, Value *Shift)
      : IRBuilder(&Call), Call(Call), Shift(Shift) {}

  void run() {
    StringRef Name = operationOf(Call);
    if (Name.consume_front("read.ptx.sreg.lane"))
      return replaceUses([&] { return laneRegister(Name); });
    if (Name != "activemask") {
      Use &Mask = Call.getArgOperandUse(Name.starts_with("redux.") ? 1 : 0);
      Mask.set(rotated(Intrinsic::fshr, Mask));
    }
    if (Name.consume_front("shfl.sync."))
      shuffle(Name.split('.').first);
    else if (Name == "activemask" || Name == "vote.ballot.sync" ||
             Name.starts_with("match."))
      replaceUses([&] { return rotated(Intrinsic::fshl, &Call); });
  }

private:
  /// Gives the call's users what \p Make computes after it.
  void replaceUses(function_ref<Value *()> Make) {
    SmallVector<Use *> Uses(make_pointer_range(Call.uses()));
    SetInsertPoint(Call.getNextNode());
    Value *New = Make();
    for (Use *U : Uses)
      U->set(New);
  }

  Value *rotated(Intrinsic::ID Direction, Value *Mask) {
    return CreateIntrinsic(Direction, getInt32Ty(), {Mask, Mask, Shift});
  }

  Value *lane() {
    return CreateAnd(
        CreateAdd(CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
                  Shift),
        LastLane);
  }

  /// \p Name is "id", or "mask." and a relation.
  Value *laneRegister(StringRef Name) {
    if (!Name.consume_front("mask."))
      return lane();
    int64_t ForFirstLane = Name == "eq"                   ? 1
                           : Name == "gt" || Name == "le" ? -2
                                                          : -1;
    Value *Mask =
        CreateShl(ConstantInt::getSigned(getInt32Ty(), ForFirstLane), lane());
    return Name.starts_with("l") ? CreateNot(Mask) : Mask;
  }

  /// Follows PTX's definition of shfl.sync.
  void shuffle(StringRef Mode) {
    Value *Self = lane(), *Bounds = Call.getArgOperand(3);
    Value *Operand = CreateAnd(Call.getArgOperand(2), LastLane);
    Value *Segment = CreateAnd(CreateLShr(Bounds, 8), LastLane);
    Value *First = CreateAnd(Self, Segment),
          *Within = CreateXor(Segment, LastLane);
    Value *Limit = CreateOr(First, CreateAnd(Bounds, Within));
    Value *Source = Mode == "up"     ? CreateSub(Self, Operand)
                    : Mode == "down" ? CreateAdd(Self, Operand)
                    : Mode == "bfly"
                        ? CreateXor(Self, Operand)
                        : CreateOr(First, CreateAnd(Operand, Within));
    Value *IsInRange = Mode == "up" ? CreateICmpSGE(Source, Limit)
                                    : CreateICmpSLE(Source, Limit);
    Call.setArgOperand(2,
                       CreateSub(CreateSelect(IsInRange, Source, Self), Shift));
    Call.setArgOperand(3, getInt32(LastLane));
    Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(
        Call.getModule(), Call.getType()->isFloatTy()
                              ? Intrinsic::nvvm_shfl_sync_idx_f32
                              : Intrinsic::nvvm_shfl_sync_idx_i32));
  }

  CallInst &Call;
  Value *Shift;
};

} // namespace

void shiftLanes(CallInst &Call, Value *Shift) {
  assert(namesLanes(Call) && "the call has no lanes to shift");
  Shifter(Call, Shift).run();
}

} // namespace ckpt
