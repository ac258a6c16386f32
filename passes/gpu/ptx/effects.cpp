// The PTX instructions that use memory or other threads. Hints for caches are
// dropped, and each order and scope becomes the strongest.

#include "gpu/ptx/lifter.h"

#include "gpu-ckpt/host/abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace ckpt::ptx {

constexpr AtomicOrdering Strongest = AtomicOrdering::SequentiallyConsistent;

static const StringRef Hints[] = {"ca", "cg", "cs", "lu",   "nc",  "wb",
                                  "wt", "L1", "L2", "weak", "mmio"};
static const StringRef OrdersAndScopes[] = {
    "relaxed", "acquire", "release", "acq_rel", "sc",
    "cta",     "cluster", "gpu",     "gl",      "sys"};

bool Lifter::takeSharedSpace() {
  return !takeOneOf({"shared", "shared::cta"}).empty();
}

/// An address in shared memory is an offset, which may have 32 bits.
Value *Lifter::address(unsigned Index, bool IsShared) {
  const Operand &O = operand(Index);
  if (O.Kind != Operand::Address || O.Parts.size() != 1)
    return fail(getPtrTy());
  Value *Base =
      read(O.Parts[0], getPtrTy(IsShared ? NVPTXAS::ADDRESS_SPACE_SHARED : 0));
  if (O.Text.empty())
    return Base;
  Value *Offset = CreateSExt(
      read({Operand::Word, O.Text, false, {}}, getInt32Ty()), getInt64Ty());
  return CreatePtrAdd(Base, O.IsNegated ? CreateNeg(Offset) : Offset);
}

Type *Lifter::takeVector(Type *Element) {
  StringRef Count = takeOneOf({"v2", "v4", "v8"});
  if (Count.empty())
    return Element;
  return FixedVectorType::get(Element->isVectorTy() ? getInt32Ty() : Element,
                              Count[1] - '0');
}

void Lifter::access(bool Stores) {
  ignore(Hints);
  take("global");
  size_t Before = Modifiers.size();
  ignore(OrdersAndScopes);
  bool IsOrdered = Modifiers.size() < Before;
  bool IsVolatile = take("volatile") || take("cv");
  DataType Element = takeType();
  Type *T = takeVector(Element.IR);
  Value *At = address(Stores ? 0 : 1, takeSharedSpace());
  // Other threads must see a wide access whole, and LLVM has no such atomic.
  bool IsAtomic = IsOrdered && !T->isVectorTy() && Element.bits() <= 64;
  IsVolatile |= IsOrdered && !IsAtomic;
  if (Stores) {
    StoreInst *Store = CreateStore(read(1, T), At, IsVolatile);
    if (IsAtomic)
      Store->setAtomic(Strongest);
    return;
  }
  LoadInst *Load = CreateLoad(T, At, IsVolatile);
  if (IsAtomic)
    Load->setAtomic(Strongest);
  write(operand(0), Load, Element.IsSigned);
}

void Lifter::update(bool GivesOld) {
  ignore(OrdersAndScopes);
  ignore({"global", "noftz"});
  DataType T = takeType();
  Value *At = address(GivesOld, takeSharedSpace());
  Value *Source = read(GivesOld + 1, T.IR);
  if (T.bits() > 64 || Modifiers.size() != 1)
    return void(fail());
  if (take("cas")) {
    if (T.isFloat())
      return void(fail());
    Value *Both = CreateAtomicCmpXchg(At, Source, read(3, T.IR), MaybeAlign(),
                                      Strongest, Strongest);
    return write(operand(0), CreateExtractValue(Both, 0));
  }
  using A = AtomicRMWInst;
  auto Pick = [&](A::BinOp Float, A::BinOp Signed, A::BinOp Unsigned) {
    return T.isFloat() ? Float : T.IsSigned ? Signed : Unsigned;
  };
  auto OfIntegers = [&](A::BinOp Op) { return Pick(A::BAD_BINOP, Op, Op); };
  A::BinOp Op = StringSwitch<A::BinOp>(Modifiers.pop_back_val())
                    .Case("add", Pick(A::FAdd, A::Add, A::Add))
                    .Case("min", Pick(A::FMin, A::Min, A::UMin))
                    .Case("max", Pick(A::FMax, A::Max, A::UMax))
                    .Case("exch", OfIntegers(A::Xchg))
                    .Case("and", OfIntegers(A::And))
                    .Case("or", OfIntegers(A::Or))
                    .Case("xor", OfIntegers(A::Xor))
                    .Case("inc", OfIntegers(A::UIncWrap))
                    .Case("dec", OfIntegers(A::UDecWrap))
                    .Default(A::BAD_BINOP);
  if (Op == A::BAD_BINOP)
    return void(fail());
  Value *Old = CreateAtomicRMW(Op, At, Source, MaybeAlign(), Strongest);
  if (GivesOld)
    write(operand(0), Old);
}

/// The copy is made at once, so there is nothing to wait for.
void Lifter::copyAsync() {
  HasFailed |= !take("async");
  if (!takeOneOf({"commit_group", "wait_group", "wait_all"}).empty())
    return;
  // Without `.noinc`, this arrival adds one to the count and takes it away.
  if (take("mbarrier"))
    return ignore({"arrive", "shared", "b64"});
  ignore(Hints);
  HasFailed |= !takeSharedSpace() || !take("global");
  Value *To = address(0, true), *Size = read(2, getInt32Ty()), *Given = Size;
  if (Current->Operands.size() > 3) {
    AllocaInst *Register = findRegister(operand(3).Text);
    HasFailed |= Register && Register->getAllocatedType() == getInt1Ty();
    Given = read(3, getInt32Ty());
    CreateMemSet(To, getInt8(0), Size, MaybeAlign());
  }
  CreateMemCpy(To, MaybeAlign(), address(1, false), MaybeAlign(), Given);
}

void Lifter::useBarrierObject() {
  ignore(OrdersAndScopes);
  ignore({"b64", "noComplete"});
  bool IsShared = takeSharedSpace();
  StringRef Action = takeOneOf(
      {"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"});
  if (Action == "inval")
    return;
  unsigned First = Action != "init";
  Value *Object =
      CreatePointerBitCastOrAddrSpaceCast(address(First, IsShared), getPtrTy());
  Value *Given = Current->Operands.size() > First + 1
                     ? read(First + 1, getInt64Ty())
                     : getInt64(1);
  if (Action.ends_with("wait"))
    Action = take("parity") ? "test_parity" : "test_wait";
  Value *Result = call("__ptx_mbarrier_" + Action, getInt64Ty(),
                       {Object, Given}, /*IsPure=*/false);
  if (First)
    write(operand(0), Result);
}

void Lifter::shuffle() {
  using namespace Intrinsic;
  const StringRef Modes[] = {"up", "down", "bfly", "idx"};
  const ID Intrinsics[] = {nvvm_shfl_sync_up_i32, nvvm_shfl_sync_down_i32,
                           nvvm_shfl_sync_bfly_i32, nvvm_shfl_sync_idx_i32};
  size_t Mode = find(Modes, takeOneOf(Modes)) - Modes;
  Type *Word = takeType().IR;
  if (!take("sync") || Mode == std::size(Modes) || Word != getInt32Ty())
    return void(fail());
  Value *By = read(2, Word), *Bounds = read(3, Word);
  Value *Result = CreateIntrinsic(Intrinsics[Mode],
                                  {read(4, Word), read(1, Word), By, Bounds});
  const Operand &To = operand(0);
  if (To.Kind != Operand::Pair)
    return write(To, Result);
  write(To.Parts[0], Result);
  write(To.Parts[1],
        call("__ptx_shuffles", Word,
             {getInt32(Mode), readSpecialRegister("laneid"), By, Bounds},
             /*IsPure=*/true));
}

/// Translates `vote`, `match` and `redux`, which combine a value of each lane.
void Lifter::vote() {
  HasFailed |= !take("sync");
  DataType T = takeType();
  if (Modifiers.size() != 1)
    return void(fail());
  StringRef Kind = Current->Name, How = Modifiers.pop_back_val();
  std::string Name = "llvm.nvvm." + Kind.str();
  if (Kind == "redux")
    Name += (!T.IsSigned && How[0] == 'm' ? ".sync.u" : ".sync.") + How.str();
  else
    Name += "." + How.str() + ".sync" +
            (Kind == "match" ? ".i" + utostr(T.bits()) : "");
  Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Name);
  if (!Id || T.isFloat())
    return void(fail());
  Value *Mask = read(2, getInt32Ty());
  Value *Own = read(1, Kind == "vote" ? getInt1Ty() : T.IR);
  write(operand(0), Kind == "redux" ? CreateIntrinsic(Id, {Own, Mask})
                                    : CreateIntrinsic(Id, {Mask, Own}));
}

void Lifter::waitAtBarrier() {
  ignore({"cta", "aligned"});
  HasFailed |= !take("sync");
  SmallVector<Value *, 2> Operands = {read(0, getInt32Ty())};
  if (Current->Operands.size() > 1)
    Operands.push_back(read(1, getInt32Ty()));
  CreateIntrinsic(Operands.size() > 1 ? Intrinsic::nvvm_barrier_cta_sync_count
                  : take("warp")      ? Intrinsic::nvvm_bar_warp_sync
                                      : Intrinsic::nvvm_barrier_cta_sync_all,
                  Operands);
}

/// Returns the handle in `[handle, {x, ...}]`, and four coordinates.
static std::vector<Operand> coordinatesIn(const Operand &O) {
  std::vector<Operand> All = O.Parts;
  if (All.size() == 2 && All[1].Kind == Operand::Vector) {
    All.pop_back();
    append_range(All, O.Parts[1].Parts);
  }
  All.resize(5, {Operand::Word, "0", false, {}});
  return All;
}

static const StringRef Geometries[] = {"1d", "2d", "3d", "a1d", "a2d", "cube"};

void Lifter::fetchTexel() {
  size_t Geometry = find(Geometries, takeOneOf(Geometries)) - Geometries;
  HasFailed |= Geometry == std::size(Geometries) || !take("v4") ||
               takeType().bits() != 32 || Current->Operands.size() != 2;
  std::vector<Operand> Where = coordinatesIn(operand(1));
  SmallVector<Value *> Arguments = {read(Where[0], getInt64Ty()),
                                    getInt32(Geometry),
                                    getInt32(!takeType().isFloat())};
  for (const Operand &Coordinate : ArrayRef(Where).slice(1, 3))
    Arguments.push_back(read(Coordinate, getInt32Ty()));
  write(operand(0), call("__ptx_tex", FixedVectorType::get(getInt32Ty(), 4),
                         Arguments, /*IsPure=*/false));
}

void Lifter::accessSurface(bool Stores) {
  const StringRef Boundaries[] = {"zero", "clamp", "trap"};
  size_t Geometry = find(Geometries, takeOneOf(Geometries)) - Geometries;
  size_t Boundary = find(Boundaries, takeOneOf(Boundaries)) - Boundaries;
  HasFailed |= Geometry >= size_t(host::Geometry::Cube) || !take("b");
  Type *T = takeVector(takeType().IR);
  std::vector<Operand> Where = coordinatesIn(operand(!Stores));
  SmallVector<Value *> Arguments = {read(Where[0], getInt64Ty()),
                                    getInt32(Geometry), getInt32(Boundary),
                                    getInt32(T->getPrimitiveSizeInBits() / 8)};
  for (const Operand &Coordinate : ArrayRef(Where).slice(1, 3))
    Arguments.push_back(read(Coordinate, getInt32Ty()));
  Value *At = call("__ptx_surface", getPtrTy(), Arguments, /*IsPure=*/false);
  const Operand &Data = operand(Stores);
  const Operand &Plain = Data.Parts.size() == 1 ? Data.Parts[0] : Data;
  if (Stores)
    CreateAlignedStore(read(Plain, T), At, Align());
  else
    write(Plain, CreateAlignedLoad(T, At, Align()));
}

bool Lifter::hasEffect(StringRef Opcode) {
  auto Is = [&](std::initializer_list<StringRef> Names) {
    return is_contained(Names, Opcode);
  };
  if (Is({"ld", "ldu", "st"})) {
    access(Opcode == "st");
  } else if (Is({"atom", "red"})) {
    update(Opcode == "atom");
  } else if (Is({"fence", "membar"})) {
    ignore(OrdersAndScopes);
    CreateFence(Strongest);
  } else if (Opcode == "cp") {
    copyAsync();
  } else if (Opcode == "mbarrier") {
    useBarrierObject();
  } else if (Opcode == "cvta") {
    bool IsOffset = takeSharedSpace() && !take("to");
    ignore({"global", "to"});
    Value *V = read(1, takeType().IR);
    write(operand(0), !IsOffset
                          ? V
                          : CreateAddrSpaceCast(
                                fit(V, getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED)),
                                getPtrTy()));
  } else if (Opcode == "isspacep") {
    Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(
        ("llvm.nvvm.isspacep." +
         takeOneOf({"global", "shared", "local", "const"}))
            .str());
    write(operand(0),
          Id ? CreateIntrinsic(Id, read(1, getPtrTy())) : fail(getInt1Ty()));
  } else if (Opcode == "shfl") {
    shuffle();
  } else if (Is({"vote", "match", "redux"})) {
    vote();
  } else if (Opcode == "activemask" && take("b32")) {
    write(operand(0), CreateIntrinsic(Intrinsic::nvvm_activemask, {}));
  } else if (Is({"bar", "barrier"})) {
    waitAtBarrier();
  } else if (Opcode == "nanosleep" && take("u32")) {
    CreateIntrinsic(Intrinsic::nvvm_nanosleep, read(0, getInt32Ty()));
  } else if (Is({"trap", "brkpt"})) {
    CreateIntrinsic(Intrinsic::trap, {});
  } else if (Is({"prefetch", "prefetchu", "griddepcontrol", "pmevent"})) {
    Modifiers.clear();
  } else if (Opcode == "tex") {
    fetchTexel();
  } else if (Is({"suld", "sust"})) {
    accessSurface(Opcode == "sust");
  } else {
    return false;
  }
  return true;
}

} // namespace ckpt::ptx
