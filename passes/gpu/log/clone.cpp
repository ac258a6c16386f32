// A kernel's logging clone is its optimised body, with these changes:
//
//   kernel__ckpt_log(arguments..., Order order) {
//     if (!begin(order)) goto end;
//     threadIdx, blockIdx, blockDim and gridDim come from the order, and
//     lanes are renumbered;
//
//     sign(p, v);                               // for each `*p = v`
//     if (!order.isDry) {
//       if (!admit(p)) goto end;
//       old = atomicExch(p, v);
//       confirm(p), seal(p, old, v), record(p, old ^ v);
//     }
//
//     hand_over(v);                             // if other threads get v
//     if (is_abandoned()) goto end;             // after each barrier
//   end:
//     end(order);
//   }
//
// The functions are those of gpu-ckpt/guard/log/device.cpp. Nothing optimises
// the clone before faults are injected, so the two tests before a store stay
// apart, and no one fault can pass both.

#include "gpu/log/clone.h"

#include "gpu-ckpt/guard/log/abi.h"
#include "gpu/analysis/device_module.h"
#include "gpu/analysis/uniformity.h"
#include "gpu/cloning.h"
#include "gpu/log/fusion.h"
#include "gpu/log/handovers.h"
#include "gpu/log/lanes.h"
#include "gpu/log/survey.h"
#include "gpu/passes.h"
#include "support/ir_marks.h"
#include "support/runtime_function.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using ckpt::gpu::log::Header;
using ckpt::gpu::log::Order;

namespace {
enum class Scope { Guarded, All, None };
} // namespace

static cl::opt<std::string>
    SupportPath("ckpt-log-support", cl::value_desc("bitcode"),
                cl::desc("The device code that logging clones call"));

static cl::opt<Scope>
    Chosen("ckpt-log", cl::desc("Which kernels get logging clones"),
           cl::values(clEnumValN(Scope::Guarded, "guarded",
                                 "Those of a file with a pragma"),
                      clEnumValN(Scope::All, "all", "All"),
                      clEnumValN(Scope::None, "none", "None")));

namespace ckpt {
namespace {

#define RUNTIME_FUNCTION(Variable, Name)                                       \
  constexpr RuntimeFunction Variable(#Name, decltype (&(Name))())
RUNTIME_FUNCTION(Begin, __ckpt_log_begin);
RUNTIME_FUNCTION(End, __ckpt_log_end);
RUNTIME_FUNCTION(ThreadIndex, __ckpt_log_thread);
RUNTIME_FUNCTION(BlockIndex, __ckpt_log_block);
RUNTIME_FUNCTION(Sign, __ckpt_log_sign);
RUNTIME_FUNCTION(HandOver, __ckpt_log_hand_over);
RUNTIME_FUNCTION(Admit, __ckpt_log_admit);
RUNTIME_FUNCTION(Confirm, __ckpt_log_confirm);
RUNTIME_FUNCTION(AddToSeal, __ckpt_log_seal);
RUNTIME_FUNCTION(Record, __ckpt_log_record);
RUNTIME_FUNCTION(Doubt, __ckpt_log_doubt);
RUNTIME_FUNCTION(IsAbandoned, __ckpt_log_is_abandoned);
#undef RUNTIME_FUNCTION

constexpr StringLiteral SupportPrefix = "__ckpt_log_";

/// All lanes of a warp must come to an aligned barrier together, or have
/// exited. In a clone, those with no work and those that end early still have
/// to sign, so it needs the barrier that lets a warp diverge.
void allowDivergence(CallInst &Meeting) {
  auto [Before, After] = calleeName(Meeting).split(".aligned");
  if (!After.empty())
    Meeting.setCalledFunction(Intrinsic::getOrInsertDeclaration(
        Meeting.getModule(),
        Intrinsic::lookupIntrinsicID((Before + After).str())));
}

class Instrumenter : IRBuilder<> {
public:
  explicit Instrumenter(Function &Clone)
      : IRBuilder(Clone.getContext()), Clone(Clone),
        Given(std::prev(Clone.arg_end())) {}

  /// Returns the variables that it has added.
  SmallVector<AllocaInst *> run(const LogSurvey &Survey,
                                ArrayRef<Handover> Handovers) {
    Uniformity Tags(Clone, BlockShape::WholeWarps);
    SmallVector<int64_t> Strides;
    for (Instruction *Write : Survey.Writes) {
      WriteShape Shape(*Write);
      Tag Address = Tags.of(*Shape.Pointer);
      Strides.push_back(Address.hasStride() ? Address.Stride : Shape.Bytes);
    }
    addFrame();
    for (Handover Handed : Handovers)
      sign(Handed);
    for (auto [Write, Stride] : zip_equal(Survey.Writes, Strides))
      instrument(*Write, Stride);
    for (Instruction *Meeting : Survey.Meetings) {
      allowDivergence(cast<CallInst>(*Meeting));
      SetInsertPoint(Meeting->getNextNode());
      endUnless(CreateIsNull(IsAbandoned.call(*this)));
    }
    for (CallInst *Call : Survey.LaneUsers) {
      SetInsertPoint(Call);
      shiftLanes(*Call, field(offsetof(Order, placement.laneShift)));
    }
    return {Signature, Seal, Used};
  }

private:
  Value *field(size_t Offset) {
    return CreateLoad(getInt32Ty(),
                      CreateConstInBoundsGEP1_64(getInt8Ty(), Given, Offset));
  }

  void endUnless(Value *Condition) {
    Instruction *Next = &*GetInsertPoint();
    BasicBlock *Before = Next->getParent();
    BasicBlock *After = Before->splitBasicBlock(Next);
    ReplaceInstWithInst(Before->getTerminator(),
                        BranchInst::Create(After, Exit, Condition));
    SetInsertPoint(Next);
  }

  Value *index(StringRef Register, unsigned Axis) {
    if (Register == "tid" || Register == "ctaid")
      return (Register == "tid" ? ThreadIndex : BlockIndex)
          .call(*this, {Given, getInt32(Axis)});
    return field(
        (Register == "ntid" ? offsetof(Order, block) : offsetof(Order, grid)) +
        Axis * sizeof(uint32_t));
  }

  void addFrame() {
    SmallVector<Instruction *> Old(make_pointer_range(instructions(Clone)));
    Exit = BasicBlock::Create(Context, "end", &Clone);
    BasicBlock &Entry = Clone.getEntryBlock();
    // A variable must stay in the entry block, or it is allocated at run time.
    for (Instruction *I : reverse(Old))
      if (auto *Local = dyn_cast<AllocaInst>(I);
          Local && Local->isStaticAlloca())
        Local->moveBefore(Entry.begin());
    SetInsertPoint(Entry.getFirstNonPHIOrDbgOrAlloca());
    for (AllocaInst **Variable : {&Signature, &Seal, &Used})
      *Variable = CreateAlloca(getInt32Ty());
    for (AllocaInst *Variable : {Signature, Seal, Used})
      CreateStore(getInt32(0), Variable);
    endUnless(CreateIsNotNull(Begin.call(*this, {Given})));

    std::map<std::pair<StringRef, unsigned>, Value *> Indices;
    SmallVector<Instruction *> Replaced;
    for (Instruction *I : Old) {
      unsigned Axis = 0;
      if (StringRef Register = indexReadBy(*I, Axis); !Register.empty()) {
        Value *&Known = Indices[{Register, Axis}];
        Known = Known ? Known : index(Register, Axis);
        I->replaceAllUsesWith(Known);
        Replaced.push_back(I);
      } else if (isa<ReturnInst>(I)) {
        IRBuilder<>(I).CreateBr(Exit);
        Replaced.push_back(I);
      }
    }
    for (Instruction *I : Replaced)
      I->eraseFromParent();
    SetInsertPoint(Exit);
    End.call(*this, {Given, Signature, Seal});
    CreateRetVoid();
  }

  Value *bitsOf(Value *V) {
    const DataLayout &DL = Clone.getDataLayout();
    if (V->getType()->isPtrOrPtrVectorTy())
      V = CreatePtrToInt(V, DL.getIntPtrType(V->getType()));
    return CreateBitCast(V, getIntNTy(DL.getTypeSizeInBits(V->getType())));
  }

  Value *widened(Value *V) { return CreateZExt(bitsOf(V), getInt64Ty()); }

  void sign(Handover Handed) {
    SetInsertPoint(Handed.At);
    Value *Bits = bitsOf(CreateFreeze(*Handed.What));
    for (unsigned At = 0; At < Bits->getType()->getIntegerBitWidth(); At += 32)
      HandOver.call(
          *this, {Signature, CreateZExtOrTrunc(At ? CreateLShr(Bits, At) : Bits,
                                               getInt32Ty())});
  }

  /// Returns the values that a write stores, piece by piece.
  SmallVector<Value *> piecesOf(Instruction &Write, const WriteShape &Shape) {
    Type *Piece = getIntNTy(8 * Shape.PieceBytes);
    Value *Whole = nullptr;
    if (auto *Store = dyn_cast<StoreInst>(&Write))
      Whole = bitsOf(CreateFreeze(Store->getValueOperand()));
    SmallVector<Value *> Pieces;
    for (uint64_t At = 0; At < Shape.Bytes; At += Shape.PieceBytes)
      if (Whole)
        Pieces.push_back(
            CreateTrunc(At ? CreateLShr(Whole, 8 * At) : Whole, Piece));
      else if (auto *Fill = dyn_cast<MemSetInst>(&Write))
        Pieces.push_back(CreateMul(
            CreateZExt(Fill->getValue(), Piece),
            getInt(APInt::getSplat(8 * Shape.PieceBytes, APInt(8, 1)))));
      else
        Pieces.push_back(CreateFreeze(CreateAlignedLoad(
            Piece, moved(cast<MemTransferInst>(Write).getRawSource(), At),
            MinAlign(cast<MemTransferInst>(Write)
                         .getSourceAlign()
                         .valueOrOne()
                         .value(),
                     At) >= Shape.PieceBytes
                ? Align(Shape.PieceBytes)
                : Align(1))));
    return Pieces;
  }

  Value *moved(Value *Pointer, uint64_t Bytes) {
    return Bytes ? CreateConstGEP1_64(getInt8Ty(), Pointer, Bytes) : Pointer;
  }

  using Change = std::pair<Value *, Value *>;

  /// Returns the old value and the new one.
  ///
  /// A careful store swaps only if it finds the value that it has just loaded.
  /// If that seems to fail, a race or a fault is to blame. Unless the new value
  /// is then there, the swap has surely not happened, and an exchange follows.
  Change exchange(Value *Pointer, Value *New) {
    Type *T = New->getType();
    Align Alignment(T->getIntegerBitWidth() / 8);
    constexpr AtomicOrdering Relaxed = AtomicOrdering::Monotonic;
    SyncScope::ID Device = Context.getOrInsertSyncScopeID("device");
    auto Load = [&] {
      return CreateAlignedLoad(T, Pointer, Alignment, /*isVolatile=*/true);
    };
    Instruction *Next = &*GetInsertPoint();
    BasicBlock *Before = Next->getParent();
    BasicBlock *After = Before->splitBasicBlock(Next);
    auto *Careful = BasicBlock::Create(Context, "careful", &Clone, After);
    auto *Failed = BasicBlock::Create(Context, "failed", &Clone, After);
    auto *Plain = BasicBlock::Create(Context, "exchange", &Clone, After);
    Before->getTerminator()->eraseFromParent();
    SetInsertPoint(Before);
    CreateCondBr(CreateIsNotNull(field(offsetof(Order, isCareful))), Careful,
                 Plain);

    SetInsertPoint(Careful);
    Value *Loaded = Load();
    Value *Found =
        CreateExtractValue(CreateAtomicCmpXchg(Pointer, Loaded, New, Alignment,
                                               Relaxed, Relaxed, Device),
                           0);
    CreateCondBr(CreateICmpEQ(Found, Loaded), After, Failed);

    SetInsertPoint(Failed);
    Doubt.call(*this, {widened(Load()), widened(New)});
    CreateBr(Plain);

    SetInsertPoint(Plain);
    Value *Exchanged = CreateAtomicRMW(AtomicRMWInst::Xchg, Pointer, New,
                                       Alignment, Relaxed, Device);
    CreateBr(After);

    SetInsertPoint(Next);
    PHINode *Old = CreatePHI(T, 2);
    Old->addIncoming(Loaded, Careful);
    Old->addIncoming(Exchanged, Plain);
    return {Old, New};
  }

  Change update(AtomicRMWInst &Atomic) {
    Value *Old = Insert(Atomic.clone()), *Operand = Atomic.getValOperand();
    Value *New =
        buildAtomicRMWValue(Atomic.getOperation(), *this, Old, Operand);
    if (Atomic.isFloatingPointOperation()) {
      // An atomic need not treat these as an addition does. So break the seal,
      // and a rollback will fail loudly.
      FPClassTest Odd = fcSubnormal | fcNan;
      Value *IsOdd =
          CreateOr({createIsFPClass(Old, Odd), createIsFPClass(Operand, Odd),
                    createIsFPClass(New, Odd)});
      CreateStore(CreateAdd(CreateLoad(getInt32Ty(), Seal),
                            CreateZExt(IsOdd, getInt32Ty())),
                  Seal);
    }
    return {Old, New};
  }

  void instrument(Instruction &Write, int64_t Stride) {
    WriteShape Shape(Write);
    int64_t Size = Shape.PieceBytes;
    bool Fits = Stride % Size == 0 && isUInt<Header::DetailBits>(Stride / Size);
    auto *Atomic = dyn_cast<AtomicRMWInst>(&Write);
    SetInsertPoint(&Write);
    SmallVector<Value *> Pieces =
        Atomic ? SmallVector<Value *>{Atomic->getValOperand()}
               : piecesOf(Write, Shape);
    for (auto [Index, Piece] : enumerate(Pieces)) {
      SetInsertPoint(&Write);
      Value *Pointer = moved(Shape.Pointer, Index * Size);
      Value *Generic = CreatePointerBitCastOrAddrSpaceCast(Pointer, getPtrTy());
      Sign.call(*this, {Given, Signature, Generic, widened(Piece)});
      SetInsertPoint(SplitBlockAndInsertIfThen(
          CreateIsNull(field(offsetof(Order, isDry))), &Write, false));
      endUnless(CreateIsNotNull(
          Admit.call(*this, {Given, Used, Generic, getInt32(Size)})));
      auto [Old, New] = Atomic ? update(*Atomic) : exchange(Pointer, Piece);
      Confirm.call(*this, {Signature, Generic});
      AddToSeal.call(
          *this, {Seal, Generic, widened(Old), widened(New), getInt32(Size)});
      Record.call(*this, {Given, Generic, CreateXor(bitsOf(Old), bitsOf(New)),
                          getInt32(Size), getInt32(Fits ? Stride / Size : 1)});
    }
    Write.eraseFromParent();
  }

  Function &Clone;
  Value *Given;
  AllocaInst *Signature = nullptr, *Seal = nullptr, *Used = nullptr;
  BasicBlock *Exit = nullptr;
};

/// A clone's block has one dimension, and whole warps.
void flattenBounds(Function &Clone) {
  for (StringRef Kind : {"nvvm.reqntid", "nvvm.maxntid"}) {
    StringRef Sizes = Clone.getFnAttribute(Kind).getValueAsString();
    if (Sizes.empty())
      continue;
    uint64_t Threads = 1;
    for (StringRef Text : split(Sizes, ','))
      if (uint64_t Size = 0; to_integer(Text.trim(), Size))
        Threads *= Size;
    Clone.removeFnAttr(Kind);
    Clone.addFnAttr("nvvm.maxntid",
                    utostr(alignTo(Threads, gpu::log::WarpSize)));
  }
}

void nameAsClone(Function &Clone, const Function &Kernel) {
  Clone.setName(Kernel.getName() + LogCloneSuffix);
  Clone.setLinkage(Kernel.getLinkage());
  Clone.setVisibility(Kernel.getVisibility());
  Clone.setCallingConv(Kernel.getCallingConv());
}

Function *copyOf(Function &Kernel) {
  Function *Clone = cloneWithPointer(Kernel);
  nameAsClone(*Clone, Kernel);
  Clone->setConvergent();
  flattenBounds(*Clone);
  for (Argument &Parameter : Clone->args())
    if (!Parameter.hasByValAttr())
      for (Attribute::AttrKind Kind :
           {Attribute::WriteOnly, Attribute::Captures, Attribute::Initializes})
        Parameter.removeAttr(Kind);
  return Clone;
}

void inlineSupport(Function &Clone, ArrayRef<AllocaInst *> Variables) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(Clone))))
    if (calleeName(*I).starts_with(SupportPrefix)) {
      InlineFunctionInfo Info;
      InlineFunction(cast<CallBase>(*I), Info);
    }
  // A GPU computes no address for a field of a parameter.
  for (User *U : std::prev(Clone.arg_end())->users())
    if (auto *Field = dyn_cast<GetElementPtrInst>(U))
      Field->setNoSanitizeMetadata();
  DominatorTree Dominators(Clone);
  PromoteMemToReg(Variables, Dominators);
}

} // namespace

StringRef whyNoLogClones(const Module &Device) {
  if (SupportPath.empty() || Chosen == Scope::None)
    return "is built without logging clones";
  // <ckpt/redundant.h> defines this function in a file that has a pragma.
  if (Chosen == Scope::Guarded &&
      !Device.getFunction("_ZN6__ckpt6PragmaIvE4markEv"))
    return "is in a file with no pragma; give --ckpt-log=all";
  return "";
}

void addLogClones(Module &Device) {
  SmallVector<Function *> Kernels = kernelsIn(Device);
  if (Kernels.empty() || !whyNoLogClones(Device).empty() ||
      !claimModule(Device, LoggedFlag))
    return;
  SmallVector<std::pair<Function *, SmallVector<AllocaInst *>>> Clones;
  for (Function *Kernel : Kernels) {
    // The bound on a log holds only for optimised code.
    if (Kernel->hasOptNone() ||
        !LogSurvey(*Kernel, PointerOrigins(*Kernel)).Obstacle.empty()) {
      auto Trap = [](IRBuilderBase &B) {
        B.CreateIntrinsic(Intrinsic::trap, {});
      };
      nameAsClone(*emitProcedure(Device, "", Trap), *Kernel);
      continue;
    }
    fuseProducts(*Kernel);
    Function *Clone = copyOf(*Kernel);
    PointerOrigins Pointers(*Clone);
    LogSurvey Survey(*Clone, Pointers);
    SmallVector<Handover> Handovers = findHandovers(*Clone, Pointers, Survey);
    passByValue(*Clone, sizeof(Order));
    Clones.emplace_back(Clone, Instrumenter(*Clone).run(Survey, Handovers));
  }
  if (Clones.empty() || !linkDeviceSupport(Device, SupportPath))
    return;
  for (auto &[Clone, Variables] : Clones)
    inlineSupport(*Clone, Variables);
  for (Function &F : make_early_inc_range(Device))
    if (F.getName().starts_with(SupportPrefix) && F.use_empty())
      F.eraseFromParent();
}

// The host executor does not wait for this pass. It adds the clones itself, as
// it links the two sides.
PreservedAnalyses LogClonesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!M.getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  addLogClones(M);
  return PreservedAnalyses::none();
}

} // namespace ckpt
