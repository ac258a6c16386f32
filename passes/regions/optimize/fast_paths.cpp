#include "regions/optimize/fast_paths.h"
#include "support/llvm_compat.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {

static cl::opt<unsigned> MaxPieces(
    "ckpt-max-backup-pieces", cl::Hidden, cl::init(4),
    cl::desc("The most narrow loads with which a merged backup is read"));

constexpr const char *QueuedWord = "__ckpt_queued_word";
constexpr const char *ReleaseCursor = "__ckpt_release_cursor";
constexpr int64_t WordRecordSize = abi::shortRecordSize(8);

std::optional<Backup> matchShortBackup(Instruction &I) {
  std::optional<Backup> B = Backup::match(I);
  if (!B || B->isPartial() || B->call()->hasFnAttr(Attribute::Cold))
    return std::nullopt;
  int64_t Size = B->constantSize().value_or(0);
  return Size > 0 && size_t(Size) <= abi::MaxShortBackup ? B : std::nullopt;
}

/// Returns the sizes of the records that \p B is cut into. Those of whole words
/// are the cheapest to replay.
static SmallVector<uint64_t, 4> cutIntoRecords(Backup B) {
  uint64_t Size = B.constantSize().value_or(0);
  if (!B.isWritten() || Size > abi::MaxWritten)
    return {Size};
  SmallVector<uint64_t, 4> Sizes = {Size & ~7, Size & 4, Size & 2, Size & 1};
  erase(Sizes, 0);
  return Sizes;
}

size_t inlineRecordSize(Instruction &I) {
  size_t Total = calleeName(I) == QueuedWord ? WordRecordSize : 0;
  if (std::optional<Backup> B = matchShortBackup(I))
    for (uint64_t Size : cutIntoRecords(*B))
      Total += abi::shortRecordSize(Size);
  return Total;
}

bool releasesCursor(const Instruction &I) {
  return calleeName(I) == ReleaseCursor;
}

LogBuilder::LogBuilder(Instruction *Before) : IRBuilder<>(Before) {
  SetNoSanitizeMetadata();
}

Value *LogBuilder::field(size_t Offset) { return rt::logField(*this, Offset); }

Function *createHelper(Module &M, const Twine &Name, FunctionType *T) {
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

CallInst *makeCold(CallInst *Call) {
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

/// Copies \p Size bytes into a record. A load that spans two recent stores
/// defeats store forwarding. So a short merged backup is read in pieces of
/// \p Grain bytes, the width of the program's stores, and written in words as
/// wide as the replay's loads.
void LogBuilder::copyOldBytes(Value *From, uint64_t Size, uint64_t Grain,
                              Value *To) {
  assert(Size > 0 && Size <= abi::MaxShortBackup &&
         "only short backups are inlined");
  if (Size > MaxPieces * Grain || Grain > Size)
    Grain = Size;
  if (Grain > 8 || !isPowerOf2_64(Grain)) {
    CreateMemCpyInline(To, Align(8), From, Align(1), getInt64(Size));
    return;
  }
  for (uint64_t Start = 0; Start < Size; Start += 8) {
    uint64_t Width = std::min<uint64_t>(8, Size - Start);
    Type *T = getIntNTy(8 * PowerOf2Ceil(Width));
    Value *Word = nullptr;
    for (uint64_t Offset = 0; Offset < Width; Offset += Grain) {
      // Code generation would join loads that are not volatile.
      Value *Piece = CreateZExt(
          CreateAlignedLoad(getIntNTy(8 * Grain), at(From, Start + Offset),
                            Align(1), /*isVolatile=*/Grain < Width),
          T);
      Word = Word ? CreateOr(Word, CreateShl(Piece, 8 * Offset)) : Piece;
    }
    CreateStore(Word, at(To, Start));
  }
}

/// AArch64 ignores the top byte of a pointer, so a program may keep a tag
/// there.
static Value *untagged(IRBuilderBase &B, Value *Address) {
  Value *Word = B.CreatePtrToInt(Address, B.getInt64Ty());
  return targetOf(*B.GetInsertBlock()->getModule()).isAArch64()
             ? B.CreateAnd(Word, maskTrailingOnes<uint64_t>(abi::TagShift))
             : Word;
}

Value *LogBuilder::header(Value *Address, uint64_t Tag) {
  Value *Word = untagged(*this, Address);
  return Tag ? CreateAdd(Word, getInt64(Tag << abi::TagShift)) : Word;
}

void LogBuilder::queueWord(Value *Old, Value *Header) {
  FunctionCallee Marker = GetInsertBlock()->getModule()->getOrInsertFunction(
      QueuedWord, getVoidTy(), getInt64Ty(), getInt64Ty());
  CreateCall(Marker, {CreateZExt(Old, getInt64Ty()), Header})
      ->setDoesNotThrow();
}

void LogBuilder::releaseCursor() {
  CreateCall(GetInsertBlock()->getModule()->getOrInsertFunction(ReleaseCursor,
                                                                getVoidTy()))
      ->setDoesNotThrow();
}

void LogBuilder::writeRecord(CallInst &Call, Value *Cursor) {
  std::optional<Backup> B = Backup::match(Call);
  if (!B) {
    assert(calleeName(Call) == QueuedWord && "the call stands for no record");
    CreateStore(Call.getArgOperand(0), Cursor);
    CreateStore(Call.getArgOperand(1), at(Cursor, 8));
    return;
  }
  int64_t Saved = 0, Written = 0;
  for (uint64_t Size : cutIntoRecords(*B)) {
    Value *From = at(B->address(), Saved);
    copyOldBytes(From, Size, B->grain().value_or(Size), at(Cursor, Written));
    Saved += Size;
    Written += abi::shortRecordSize(Size);
    CreateStore(header(From, abi::tagOf(Size, B->isWritten())),
                at(Cursor, Written - 8));
  }
}

Value *LogBuilder::shadowOf(Value *Address, Value *Filter) {
  static_assert(abi::ZoneShift == 32, "the offset is a zero extension");
  Value *Word = untagged(*this, Address);
  Value *Entry =
      at(CreateGEP(getInt64Ty(), Filter, CreateLShr(Word, abi::ZoneShift)),
         -int64_t(abi::DirectoryOffset));
  return CreatePtrAdd(Filter, CreateAdd(CreateAnd(Word, UINT32_MAX),
                                        CreateLoad(getInt64Ty(), Entry)));
}

/// The shadow is read in pieces of up to a word, and the last piece may overlap
/// the one before it.
Value *LogBuilder::isFirstWrite(Value *Shadow, uint64_t Size) {
  uint64_t Piece = std::min<uint64_t>(8, bit_floor(Size));
  Value *Marks = nullptr;
  for (uint64_t Offset = 0; Offset < Size; Offset += Piece) {
    Value *Next =
        CreateAlignedLoad(getIntNTy(8 * Piece),
                          at(Shadow, std::min(Offset, Size - Piece)), Align(1));
    Marks = Marks ? CreateAnd(Marks, Next) : Next;
  }
  return CreateICmpNE(Marks, Constant::getAllOnesValue(getIntNTy(8 * Piece)));
}

void LogBuilder::branchAround(CallInst &Slow, Value *IsFast) {
  Instruction *Then, *Else;
  SplitBlockAndInsertIfThenElse(IsFast, &Slow, &Then, &Else,
                                MDBuilder(Context).createLikelyBranchWeights());
  moveBefore(Slow, *Else);
  SetInsertPoint(Then);
}

void LogBuilder::alsoRequire(CallInst &Slow, Value *IsFast) {
  BasicBlock *Test = GetInsertBlock(),
             *Fast = Test->splitBasicBlock(GetInsertPoint());
  Test->getTerminator()->eraseFromParent();
  SetInsertPoint(Test);
  CreateCondBr(IsFast, Fast, Slow.getParent(),
               MDBuilder(Context).createLikelyBranchWeights());
  SetInsertPoint(&Fast->front());
}

Value *LogBuilder::isInState(uint64_t State) {
  return CreateICmpEQ(loadState(), getInt64(State));
}

Value *LogBuilder::hasState(abi::State Flag) {
  return CreateIsNotNull(CreateAnd(loadState(), Flag));
}

Value *LogBuilder::hasOnlyFlags(uint64_t Flags) {
  return CreateICmpEQ(CreateAnd(loadState(), abi::StateFlags), getInt64(Flags));
}

Value *LogBuilder::isNothingKept() {
  LoadInst *Version =
      CreateLoad(getInt64Ty(), GetInsertBlock()->getModule()->getOrInsertGlobal(
                                   CKPT_PRESERVED_VERSION, getInt64Ty()));
  Version->setAtomic(AtomicOrdering::Monotonic);
  return CreateICmpEQ(load(offsetof(abi::Log, nothingKeptAt), getInt64Ty()),
                      Version);
}

void LogBuilder::fenceSignals() {
  CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
}

void LogBuilder::beginSlowly() {
  makeCold(rt::BeginAt.call(*this, {CreateStackSave()}));
}

void LogBuilder::inlineBegin(CallInst &Call) {
  branchAround(Call, isInState(abi::Idle));
  // Until the state says otherwise, a signal handler may use this log.
  setState(getInt64(abi::Open));
  fenceSignals();
  storeCursor(load(offsetof(abi::Log, base), getPtrTy()));
  Value *Stack = CreateStackSave();
  store(offsetof(abi::Log, regionStack), Stack);
  store(offsetof(abi::Log, lowestStack), Stack);

  SetInsertPoint(&Call);
  beginSlowly();
  Call.eraseFromParent();
}

void LogBuilder::inlineCommit(CallInst &Call) {
  branchAround(Call, isInState(abi::Open));
  setState(getInt64(abi::Idle));
  makeCold(&Call);
}

void LogBuilder::inlineNestedBegin(CallInst &Call, AllocaInst &Start) {
  Value *Cursor = loadCursor();
  CreateStore(Cursor, &Start);
  branchAround(
      Call, CreateICmpULT(Cursor, load(offsetof(abi::Log, limit), getPtrTy())));
  Value *Outer = loadState();
  alsoRequire(Call, CreateIsNull(CreateAnd(Outer, abi::Observed)));
  CreateStore(Outer, Cursor);
  CreateStore(getInt64(uint64_t(abi::RegionStart) << abi::TagShift),
              at(Cursor, 8));
  storeCursor(at(Cursor, WordRecordSize));
  setState(CreateAdd(CreateOr(Outer, abi::StateFlags),
                     getInt64(1 + abi::Open + abi::Nested)));
}

/// The runtime moves records only in a region that is abi::Busy, which takes
/// the slow path. So \p Start is still valid on the fast one.
void LogBuilder::inlineNestedCommit(CallInst &Call, AllocaInst &Start) {
  branchAround(Call, hasOnlyFlags(abi::Open | abi::Nested));
  Value *Record = CreateLoad(getPtrTy(), &Start);
  setState(CreateLoad(getInt64Ty(), Record));
  CreateStore(getInt64(uint64_t(abi::Skip) << abi::TagShift), at(Record, 8));
  makeCold(&Call);
}

/// Ends the builder's block with a loop that stores back each record's old
/// bytes, from newest to oldest. The loop branches to \p Slow at a record that
/// only the runtime can undo. At the region's start record it leaves the
/// builder in an empty block. Returns the address of that record.
Value *LogBuilder::replay(BasicBlock &Slow) {
  auto NewBlock = [&](const char *Name) {
    return BasicBlock::Create(Context, Name, Slow.getParent(), &Slow);
  };
  Value *Newest = loadCursor();
  BasicBlock *Entry = GetInsertBlock(), *Loop = NewBlock("replay");
  CreateBr(Loop);
  SetInsertPoint(Loop);
  PHINode *End = CreatePHI(getPtrTy(), 8, "end");
  End->addIncoming(Newest, Entry);
  Value *Header = CreateLoad(getInt64Ty(), at(End, -8), "header");
  Value *Tag = CreateLShr(Header, abi::TagShift, "tag");

  /// Emits what \p Body does if \p Condition holds, and goes on where it fails.
  auto Case = [&](Value *Condition, function_ref<Value *()> Body) {
    BasicBlock *Then = NewBlock("replay.case"), *Else = NewBlock("replay.else");
    CreateCondBr(Condition, Then, Else,
                 MDBuilder(Context).createBranchWeights(3, 2));
    SetInsertPoint(Then);
    Value *Start = Body();
    End->addIncoming(Start, GetInsertBlock());
    CreateBr(Loop);
    SetInsertPoint(Else);
  };
  auto Copy = [&](uint64_t Size, Value *From, Value *To) {
    CreateAlignedStore(CreateAlignedLoad(getIntNTy(8 * Size), From, Align(1)),
                       To, Align(1));
  };
  auto WrittenCase = [&](uint64_t Size) {
    uint64_t Known = abi::tagOf(Size, /*isWritten=*/true);
    Case(CreateICmpEQ(Tag, getInt64(Known)), [&] {
      Value *Start = at(End, -int64_t(abi::shortRecordSize(Size)));
      Value *Target = CreateIntToPtr(
          CreateAdd(Header, getInt64(-(Known << abi::TagShift))), getPtrTy());
      for (uint64_t Offset = 0; Offset < Size; Offset += 8)
        Copy(std::min<uint64_t>(Size, 8), at(Start, Offset),
             at(Target, Offset));
      return Start;
    });
  };

  for (uint64_t Size : {8, 4, 1})
    WrittenCase(Size);
  BasicBlock *Done = NewBlock("replay.done"), *Rare = NewBlock("replay.rare");
  CreateCondBr(CreateICmpEQ(Tag, getInt64(abi::RegionStart)), Done, Rare);
  SetInsertPoint(Rare);
  for (uint64_t Size : {16, 2})
    WrittenCase(Size);
  Case(CreateICmpUGT(Tag, getInt64(abi::WrittenBytes + 8)), [&] {
    // Words are copied from the last, which may overlap the one before it.
    Value *Last = CreateSub(Tag, getInt64(abi::WrittenBytes + 8));
    Value *Start = CreatePtrAdd(
        End, CreateSub(getInt64(-WordRecordSize),
                       CreateAnd(CreateAdd(Last, getInt64(7)), -8)));
    Value *Target = CreateIntToPtr(
        CreateAnd(Header, maskTrailingOnes<uint64_t>(abi::TagShift)),
        getPtrTy());
    BasicBlock *Before = GetInsertBlock(), *Words = NewBlock("replay.words"),
               *After = NewBlock("replay.word");
    CreateBr(Words);
    SetInsertPoint(Words);
    PHINode *Offset = CreatePHI(getInt64Ty(), 2);
    Copy(8, CreatePtrAdd(Start, Offset), CreatePtrAdd(Target, Offset));
    Value *Next = CreateSub(Offset, getInt64(8));
    CreateCondBr(CreateICmpSGT(Next, getInt64(0)), Words, After);
    Offset->addIncoming(Last, Before);
    Offset->addIncoming(Next, Words);
    SetInsertPoint(After);
    Copy(8, Start, Target);
    return Start;
  });
  Case(CreateICmpEQ(Tag, getInt64(abi::Skip)),
       [&] { return at(End, -WordRecordSize); });
  Value *Start = makeCold(rt::UndoRecord.call(*this, {End, CreateStackSave()}));
  Case(CreateIsNotNull(Start), [&] { return Start; });
  CreateBr(&Slow);

  SetInsertPoint(Done);
  return at(End, -WordRecordSize);
}

/// The replay does not test addresses, so it may store into the frames of calls
/// that have returned. The function must therefore keep nothing in a red zone.
void LogBuilder::inlineRollback(CallInst &Call) {
  bool IsNested = rt::isNestedRollback(Call);
  Call.getFunction()->addFnAttr(Attribute::NoRedZone);
  uint64_t Kind = abi::Open | (IsNested ? abi::Nested : 0);
  Value *Flags = CreateAnd(loadState(), abi::StateFlags);
  branchAround(Call, CreateICmpEQ(CreateAnd(Flags, abi::Open | abi::Nested |
                                                       abi::Guarded),
                                  getInt64(Kind)));
  alsoRequire(Call, isNothingKept());
  BasicBlock *Fast = GetInsertBlock(), *Join = Fast->getSingleSuccessor();
  Fast->getTerminator()->eraseFromParent();
  SetInsertPoint(Fast);
  Value *First = replay(*Call.getParent());
  BasicBlock *Busy = BasicBlock::Create(Context, "busy", Call.getFunction()),
             *Plain = BasicBlock::Create(Context, "plain", Call.getFunction());
  CreateCondBr(CreateICmpEQ(Flags, getInt64(Kind)), Plain, Busy,
               MDBuilder(Context).createLikelyBranchWeights());
  SetInsertPoint(Busy);
  storeCursor(at(First, WordRecordSize));
  CreateBr(Call.getParent());

  SetInsertPoint(Plain);
  if (IsNested)
    storeCursor(First);
  // Once the state says that no region is open, a handler may use this log.
  fenceSignals();
  setState(IsNested ? CreateLoad(getInt64Ty(), First)
                    : cast<Value>(getInt64(abi::Idle)));
  CreateBr(Join);
}

void LogBuilder::inlineNoteFrame(CallInst &Call) {
  constexpr size_t Lowest = offsetof(abi::Log, lowestStack);
  Value *Stack = CreatePtrToInt(CreateStackSave(), getInt64Ty());
  store(Lowest, CreateBinaryIntrinsic(Intrinsic::umin,
                                      load(Lowest, getInt64Ty()), Stack));
  Call.eraseFromParent();
}

void LogBuilder::inlineFindClone(CallInst &Call) {
  Instruction *Next = Call.getNextNode();
  Value *Address = Call.getArgOperand(0);
  Value *Place = CreatePtrAdd(
      Call.getModule()->getOrInsertGlobal("__ckpt_clone_cache",
                                          ArrayType::get(getInt8Ty(), 0)),
      CreateAnd(CreatePtrToInt(Address, getInt64Ty()), abi::CloneCacheMask));
  LoadInst *Owner = CreateLoad(getPtrTy(), Place);
  Owner->setAtomic(AtomicOrdering::Acquire);
  branchAround(Call, CreateICmpEQ(Owner, Address));
  LoadInst *Cached =
      CreateLoad(getPtrTy(), at(Place, offsetof(abi::CachedClone, clone)));
  Cached->setAtomic(AtomicOrdering::Monotonic);
  BasicBlock *Fast = GetInsertBlock();

  SetInsertPoint(Next);
  PHINode *Clone = CreatePHI(getPtrTy(), 2, "clone");
  Call.replaceAllUsesWith(Clone);
  Clone->addIncoming(Cached, Fast);
  Clone->addIncoming(&Call, Call.getParent());
}

bool growsStack(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    return Local && !Local->isStaticAlloca();
  });
}

} // namespace ckpt
