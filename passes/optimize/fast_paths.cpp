#include "optimize/fast_paths.h"
#include "support/llvm_compat.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {

LogBuilder::LogBuilder(Instruction *Before) : IRBuilder<>(Before) {
  SetNoSanitizeMetadata();
}

Value *LogBuilder::field(size_t Offset) {
  Module &M = *GetInsertBlock()->getModule();
  constexpr const char *Name = "__ckpt_log";
  GlobalVariable *Log = M.getNamedGlobal(Name);
  if (!Log) {
    Log = new GlobalVariable(M, ArrayType::get(getInt8Ty(), sizeof(abi::Log)),
                             /*isConstant=*/false, GlobalValue::ExternalLinkage,
                             nullptr, Name, nullptr,
                             GlobalValue::InitialExecTLSModel);
    Log->setAlignment(Align::Of<abi::Log>());
  }
  return CreateConstInBoundsGEP1_64(getInt8Ty(), CreateThreadLocalAddress(Log),
                                    Offset);
}

/// Makes a function whose callers keep their registers, and so spill nothing
/// for its sake.
static Function *createHelper(Module &M, const Twine &Name, FunctionType *T) {
  Function *F = Function::createWithDefaultAttr(T, GlobalValue::InternalLinkage,
                                                0, Name, &M);
  if (Triple Target = targetOf(M); Target.isX86() || Target.isAArch64())
    F->setCallingConv(CallingConv::PreserveMost);
  F->addFnAttr(Attribute::NoInline);
  F->setDoesNotThrow();
  return F;
}

static Function *coldPathTo(Function &Slow) {
  Module &M = *Slow.getParent();
  std::string Name = (Slow.getName() + ".cold").str();
  if (Function *F = M.getFunction(Name))
    return F;
  Function *F = createHelper(M, Name, Slow.getFunctionType());
  F->addFnAttr(Attribute::Cold);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  CallInst *Call =
      B.CreateCall(&Slow, SmallVector<Value *>(make_pointer_range(F->args())));
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  return F;
}

static CallInst *makeCold(CallInst *Call) {
  Function *Cold = coldPathTo(*Call->getCalledFunction());
  Call->setCalledFunction(Cold);
  Call->setCallingConv(Cold->getCallingConv());
  return Call;
}

Value *LogBuilder::ensureRoom(Value *Cursor) {
  Instruction *Next = &*GetInsertPoint();
  BasicBlock *Head = GetInsertBlock();
  Value *IsFull =
      CreateICmpUGE(Cursor, load(offsetof(abi::Log, limit), getPtrTy()));
  SetInsertPoint(SplitBlockAndInsertIfThen(
      IsFull, Next, false, MDBuilder(Context).createUnlikelyBranchWeights()));
  CallInst *Moved = makeCold(rt::MakeRoom.call(*this, {Cursor}));

  SetInsertPoint(Next);
  PHINode *Result = CreatePHI(getPtrTy(), 2, "cursor");
  Result->addIncoming(Cursor, Head);
  Result->addIncoming(Moved, Moved->getParent());
  return Result;
}

/// A load that spans two recent stores has to wait until they reach the cache,
/// so a short merged backup is copied in pieces as narrow as its stores.
void LogBuilder::copyOldBytes(Backup B, uint64_t Size, Value *To) {
  constexpr uint64_t MaxPieces = 4;
  uint64_t Grain = B.grain().value_or(Size);
  if (Size > MaxPieces * Grain)
    Grain = Size;
  if (Grain > 8 || !isPowerOf2_64(Grain)) {
    CreateMemCpyInline(To, Align(8), B.address(), Align(1), B.size());
    return;
  }
  for (uint64_t Offset = 0; Offset < Size; Offset += Grain) {
    auto Shifted = [&](Value *P) {
      return Offset ? CreatePtrAdd(P, getInt64(Offset)) : P;
    };
    Value *Old =
        CreateAlignedLoad(getIntNTy(8 * Grain), Shifted(B.address()), Align(1));
    CreateAlignedStore(Old, Shifted(To), Align(Grain));
  }
}

uint64_t tagOf(Backup B) {
  uint64_t Size = B.constantSize().value_or(0);
  return B.isWritten() && Size <= abi::MaxWritten ? Size + abi::WrittenTag
                                                  : Size;
}

Value *LogBuilder::header(Value *Address, uint64_t Tag) {
  return CreateAdd(CreatePtrToInt(Address, getInt64Ty()),
                   getInt64(Tag << abi::TagShift));
}

void LogBuilder::appendWord(Value *Old, Value *Header) {
  Value *Cursor = ensureRoom(loadCursor());
  CreateStore(Old, Cursor);
  CreateStore(Header, CreateConstInBoundsGEP1_64(getInt64Ty(), Cursor, 1));
  storeCursor(CreateConstInBoundsGEP1_64(getInt64Ty(), Cursor, 2));
}

Value *LogBuilder::append(ArrayRef<Backup> Backups, Value *Cursor) {
  Cursor = ensureRoom(Cursor);
  uint64_t Used = 0;
  auto At = [&](uint64_t Offset) {
    return CreateConstInBoundsGEP1_64(getInt8Ty(), Cursor, Offset);
  };
  for (Backup B : Backups) {
    SetInsertPoint(B.call());
    uint64_t Size = B.constantSize().value_or(0);
    copyOldBytes(B, Size, At(Used));
    CreateStore(header(B.address(), tagOf(B)), At(Used + abi::padToWord(Size)));
    Used += abi::shortRecordSize(Size);
  }
  return At(Used);
}

void LogBuilder::appendByCall(Backup B) {
  Module &M = *GetInsertBlock()->getModule();
  std::string Name = ("__ckpt_backup." + Twine(B.constantSize().value_or(0)) +
                      (B.isWritten() ? ".written" : ""))
                         .str();
  Function *F = M.getFunction(Name);
  if (!F) {
    F = createHelper(M, Name,
                     FunctionType::get(getVoidTy(), getPtrTy(), false));
    LogBuilder Body(
        ReturnInst::Create(Context, BasicBlock::Create(Context, "", F)));
    Backup Model = Backup::create(Body, F->getArg(0), B.size());
    Model.setIsWritten(B.isWritten());
    Body.SetInsertPoint(Model.call());
    Body.storeCursor(Body.append(Model, Body.loadCursor()));
    Model.erase();
  }
  CreateCall(F, B.address())->setCallingConv(F->getCallingConv());
}

void LogBuilder::branchAround(CallInst &Slow, Value *IsFast) {
  Instruction *Then, *Else;
  SplitBlockAndInsertIfThenElse(IsFast, &Slow, &Then, &Else,
                                MDBuilder(Context).createLikelyBranchWeights());
  moveBefore(Slow, *Else);
  SetInsertPoint(Then);
}

Value *LogBuilder::isInState(abi::State State) {
  return CreateICmpEQ(load(offsetof(abi::Log, state), getInt64Ty()),
                      getInt64(uint64_t(State)));
}

void LogBuilder::setState(abi::State State) {
  store(offsetof(abi::Log, state), getInt64(uint64_t(State)));
}

void LogBuilder::beginSlowly() {
  makeCold(rt::BeginAt.call(*this, {CreateStackSave()}));
}

void LogBuilder::inlineBegin(CallInst &Call) {
  branchAround(Call, isInState(abi::State::Idle));
  // Until the state says otherwise, a signal handler may use this log.
  setState(abi::State::Plain);
  CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
  storeCursor(load(offsetof(abi::Log, base), getPtrTy()));
  Value *Stack = CreateStackSave();
  store(offsetof(abi::Log, regionStack), Stack);
  store(offsetof(abi::Log, lowestStack), Stack);

  SetInsertPoint(&Call);
  beginSlowly();
  Call.eraseFromParent();
}

void LogBuilder::inlineCommit(CallInst &Call) {
  branchAround(Call, isInState(abi::State::Plain));
  setState(abi::State::Idle);
  makeCold(&Call);
}

void LogBuilder::inlineNoteFrame(CallInst &Call) {
  constexpr size_t Lowest = offsetof(abi::Log, lowestStack);
  Value *Stack = CreatePtrToInt(CreateStackSave(), getInt64Ty());
  store(Lowest, CreateBinaryIntrinsic(Intrinsic::umin,
                                      load(Lowest, getInt64Ty()), Stack));
  Call.eraseFromParent();
}

void LogBuilder::inlineNamedTwin(CallInst &Call) {
  Instruction *Next = Call.getNextNode();
  LoadInst *Cached = CreateLoad(getPtrTy(), Call.getArgOperand(2));
  Cached->setAtomic(AtomicOrdering::Monotonic);
  branchAround(Call, CreateIsNotNull(Cached));
  BasicBlock *Fast = GetInsertBlock();

  SetInsertPoint(Next);
  PHINode *Twin = CreatePHI(getPtrTy(), 2, "twin");
  Call.replaceAllUsesWith(Twin);
  Twin->addIncoming(Cached, Fast);
  Twin->addIncoming(&Call, Call.getParent());
}

void LogBuilder::addFastPath(CallInst &Call) {
  if (rt::Begin.isCalledBy(Call))
    inlineBegin(Call);
  else if (rt::Commit.isCalledBy(Call))
    inlineCommit(Call);
  else if (rt::NoteFrame.isCalledBy(Call))
    inlineNoteFrame(Call);
  else if (rt::NamedTwin.isCalledBy(Call))
    inlineNamedTwin(Call);
  else if (rt::isWindowCall(Call) ||
           Call.getAttributes().hasFnAttr(Attribute::Cold))
    makeCold(&Call);
}

} // namespace ckpt
