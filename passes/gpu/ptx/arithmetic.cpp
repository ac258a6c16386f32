// The PTX instructions that only compute. Those on 16-bit floats compute in
// double precision, and round once.

#include "gpu/ptx/lifter.h"

#include "gpu-ckpt/host/abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace ckpt::ptx {

static const StringRef Roundings[] = {"rn", "rz", "rm", "rp"};

/// Returns the suffix by which libdevice names a directed rounding.
static StringRef libdeviceSuffix(StringRef Rounding) {
  return Rounding == "rm" ? "_rd" : Rounding == "rp" ? "_ru" : "_rz";
}

static bool isDirected(StringRef Rounding) {
  return !Rounding.empty() && Rounding != "rn";
}

/// Adds or subtracts, and keeps the carry if the instruction has `.cc`.
Value *Lifter::withCarry(bool Subtracts, Value *A, Value *B, bool UsesCarry) {
  auto Opcode = Subtracts ? Instruction::Sub : Instruction::Add;
  bool SetsCarry = take("cc");
  if (!SetsCarry && !UsesCarry)
    return CreateBinOp(Opcode, A, B);
  Type *Wide = A->getType()->getExtendedType();
  Value *Result = CreateBinOp(Opcode, CreateZExt(A, Wide), CreateZExt(B, Wide));
  if (UsesCarry)
    Result =
        CreateBinOp(Opcode, Result, fit(CreateLoad(getInt1Ty(), Carry), Wide));
  if (SetsCarry)
    CreateStore(
        CreateIsNotNull(CreateLShr(Result, A->getType()->getIntegerBitWidth())),
        Carry);
  return CreateTrunc(Result, A->getType());
}

Value *Lifter::product(DataType T) {
  Value *A = read(1, T.IR), *B = read(2, T.IR);
  if (take("lo"))
    return CreateMul(A, B);
  Type *Wide = T.IR->getExtendedType();
  Value *Whole = CreateMul(fit(A, Wide, T.IsSigned), fit(B, Wide, T.IsSigned));
  return take("hi")     ? CreateTrunc(CreateLShr(Whole, T.bits()), T.IR)
         : take("wide") ? Whole
                        : fail(T.IR);
}

Value *Lifter::integerResult(StringRef Opcode, DataType T) {
  if (Opcode == "mul")
    return product(T);
  if (Opcode == "mad" || Opcode == "madc") {
    Value *Product = product(T);
    return withCarry(false, Product, read(3, Product->getType()),
                     Opcode == "madc");
  }
  Value *A = read(1, T.IR);
  if (Opcode == "not" || Opcode == "neg")
    return Opcode == "not" ? CreateNot(A) : CreateNeg(A);
  if (Opcode == "abs" || Opcode == "clz")
    return CreateBinaryIntrinsic(
        Opcode == "abs" ? Intrinsic::abs : Intrinsic::ctlz, A, getFalse());
  if (Opcode == "popc" || Opcode == "brev")
    return CreateUnaryIntrinsic(
        Opcode == "popc" ? Intrinsic::ctpop : Intrinsic::bitreverse, A);
  if (Opcode == "shl" || Opcode == "shr") {
    // PTX may shift by the whole width or more.
    Value *By = read(2, getInt32Ty()), *Most = getInt32(T.bits() - 1);
    Value *Less = fit(CreateBinaryIntrinsic(Intrinsic::umin, By, Most), T.IR);
    if (Opcode == "shr" && T.IsSigned)
      return CreateAShr(A, Less);
    return CreateSelect(CreateICmpUGT(By, Most), Constant::getNullValue(T.IR),
                        Opcode == "shl" ? CreateShl(A, Less)
                                        : CreateLShr(A, Less));
  }
  Value *B = read(2, T.IR);
  if (is_contained({"add", "addc", "sub", "subc"}, Opcode))
    return withCarry(Opcode[0] == 's', A, B, Opcode.ends_with("c"));
  if (Opcode == "min")
    return CreateBinaryIntrinsic(T.IsSigned ? Intrinsic::smin : Intrinsic::umin,
                                 A, B);
  if (Opcode == "max")
    return CreateBinaryIntrinsic(T.IsSigned ? Intrinsic::smax : Intrinsic::umax,
                                 A, B);
  using I = Instruction;
  auto Simple = StringSwitch<I::BinaryOps>(Opcode)
                    .Case("and", I::And)
                    .Case("or", I::Or)
                    .Case("xor", I::Xor)
                    .Case("div", T.IsSigned ? I::SDiv : I::UDiv)
                    .Case("rem", T.IsSigned ? I::SRem : I::URem)
                    .Default(I::BinaryOpsEnd);
  return Simple == I::BinaryOpsEnd ? fail(T.IR) : CreateBinOp(Simple, A, B);
}

/// Returns the result in the precision of \p Sources, rounded to nearest.
Value *Lifter::exactResult(StringRef Opcode, ArrayRef<Value *> Sources) {
  Value *A = Sources.front(), *One = ConstantFP::get(A->getType(), 1);
  bool KeepsNaN = take("NaN");
  auto [Id, Count] =
      StringSwitch<std::pair<Intrinsic::ID, unsigned>>(Opcode)
          .Case("abs", {Intrinsic::fabs, 1})
          .Cases({"sqrt", "rsqrt"}, {Intrinsic::sqrt, 1})
          .Case("ex2", {Intrinsic::exp2, 1})
          .Case("lg2", {Intrinsic::log2, 1})
          .Case("sin", {Intrinsic::sin, 1})
          .Case("cos", {Intrinsic::cos, 1})
          .Case("tanh", {Intrinsic::tanh, 1})
          .Case("min",
                {KeepsNaN ? Intrinsic::minimum : Intrinsic::minimumnum, 2})
          .Case("max",
                {KeepsNaN ? Intrinsic::maximum : Intrinsic::maximumnum, 2})
          .Cases({"fma", "mad"}, {Intrinsic::fma, 3})
          .Default({Intrinsic::not_intrinsic, 0});
  if (Count == Sources.size()) {
    Value *Result = CreateIntrinsic(Id, A->getType(), Sources);
    return Opcode == "rsqrt" ? CreateFDiv(One, Result) : Result;
  }
  if (Sources.size() == 1 && (Opcode == "neg" || Opcode == "rcp"))
    return Opcode == "neg" ? CreateFNeg(A) : CreateFDiv(One, A);
  using I = Instruction;
  auto Simple = StringSwitch<I::BinaryOps>(Opcode)
                    .Case("add", I::FAdd)
                    .Case("sub", I::FSub)
                    .Case("mul", I::FMul)
                    .Case("div", I::FDiv)
                    .Default(I::BinaryOpsEnd);
  return Sources.size() != 2 || Simple == I::BinaryOpsEnd
             ? fail(A->getType())
             : CreateBinOp(Simple, A, Sources[1]);
}

/// Applies `.sat` and `.relu`.
Value *Lifter::clamp(Value *V) {
  auto Bound = [&](Intrinsic::ID Id, double Limit) {
    V = CreateBinaryIntrinsic(Id, V, ConstantFP::get(V->getType(), Limit));
  };
  if (take("relu"))
    Bound(Intrinsic::maximum, 0);
  if (take("sat")) {
    Bound(Intrinsic::maximumnum, 0);
    Bound(Intrinsic::minimumnum, 1);
  }
  return V;
}

Value *Lifter::floatResult(StringRef Opcode, DataType T) {
  ignore({"ftz", "approx", "full"});
  StringRef Rounding = takeOneOf(Roundings);
  bool IsShort = T.IR->getScalarSizeInBits() == 16;
  Type *Work = IsShort ? T.IR->getWithNewType(getDoubleTy()) : T.IR;
  SmallVector<Value *, 3> Sources = {CreateFPCast(read(1, T.IR), Work)};
  for (unsigned Index = 2; Index < Current->Operands.size(); ++Index)
    Sources.push_back(CreateFPCast(read(Index, T.IR), Work));
  if (!isDirected(Rounding))
    return CreateFPCast(clamp(exactResult(Opcode, Sources)), T.IR);
  if (IsShort || T.IR->isVectorTy())
    return fail(T.IR);
  bool IsSingle = T.IR->isFloatTy();
  std::string Name = Sources.size() == 3
                         ? (IsSingle ? "fmaf" : "fma")
                         : (IsSingle ? "f" : "d") + Opcode.str();
  return clamp(call("__nv_" + Name + libdeviceSuffix(Rounding), T.IR, Sources,
                    /*IsPure=*/true));
}

/// Rounds to nearest, and steps to the neighbour if that went the wrong way.
Value *Lifter::narrow(Value *V, Type *To, StringRef Rounding) {
  Value *Nearest = CreateFPCast(V, To);
  if (!isDirected(Rounding))
    return Nearest;
  Value *Back = CreateFPCast(Nearest, V->getType());
  auto Size = [&](Value *X) {
    return CreateUnaryIntrinsic(Intrinsic::fabs, X);
  };
  Value *Grew = CreateFCmpOGT(Size(Back), Size(V));
  Value *IsWrong = Rounding == "rz"   ? Grew
                   : Rounding == "rm" ? CreateFCmpOGT(Back, V)
                                      : CreateFCmpOLT(Back, V);
  Type *Bits = To->getWithNewType(getIntNTy(To->getScalarSizeInBits()));
  Value *Step = CreateOr(CreateSExt(Grew, Bits), ConstantInt::get(Bits, 1));
  return CreateSelect(IsWrong, fit(CreateAdd(fit(Nearest, Bits), Step), To),
                      Nearest);
}

void Lifter::convert() {
  take("ftz");
  DataType To = takeType(), From = takeType();
  StringRef Rounding = takeOneOf(Roundings);
  Value *V = read(1, From.IR);
  if (From.IR->isVectorTy())
    return void(fail());
  if (!From.isFloat() && !To.isFloat())
    return write(operand(0), fit(V, To.IR, From.IsSigned), To.IsSigned);

  if (From.isFloat())
    V = CreateFPCast(V, getDoubleTy());
  else if (From.bits() == 64 && isDirected(Rounding))
    V = call(Twine(From.IsSigned ? "__nv_ll2double" : "__nv_ull2double") +
                 libdeviceSuffix(Rounding),
             getDoubleTy(), V, /*IsPure=*/true);
  else // Two roundings to nearest may differ from one.
    V = CreateCast(From.IsSigned ? Instruction::SIToFP : Instruction::UIToFP, V,
                   To.IR->isFloatTy() && !isDirected(Rounding) ? To.IR
                                                               : getDoubleTy());
  if (To.IR->isVectorTy()) // The first source goes into the upper half.
    V = CreateInsertElement(CreateVectorSplat(2, V),
                            CreateFPCast(read(2, From.IR), V->getType()),
                            uint64_t(0));
  if (StringRef Whole = takeOneOf({"rni", "rzi", "rmi", "rpi"}); !Whole.empty())
    V = CreateUnaryIntrinsic(StringSwitch<Intrinsic::ID>(Whole)
                                 .Case("rni", Intrinsic::roundeven)
                                 .Case("rzi", Intrinsic::trunc)
                                 .Case("rmi", Intrinsic::floor)
                                 .Default(Intrinsic::ceil),
                             V);
  if (To.isFloat())
    return write(operand(0), narrow(clamp(V), To.IR, Rounding));
  take("sat");
  write(operand(0),
        CreateIntrinsic(To.IsSigned ? Intrinsic::fptosi_sat
                                    : Intrinsic::fptoui_sat,
                        {To.IR, V->getType()}, V),
        To.IsSigned);
}

/// Compares operand \p Left with the next.
Value *Lifter::comparison(DataType T, unsigned Left) {
  struct Relation {
    StringRef Name;
    CmpInst::Predicate OfFloats, OfUnsigned = CmpInst::BAD_ICMP_PREDICATE;
  };
  using C = CmpInst;
  static const Relation Relations[] = {{"eq", C::FCMP_OEQ, C::ICMP_EQ},
                                       {"ne", C::FCMP_ONE, C::ICMP_NE},
                                       {"lt", C::FCMP_OLT, C::ICMP_ULT},
                                       {"le", C::FCMP_OLE, C::ICMP_ULE},
                                       {"gt", C::FCMP_OGT, C::ICMP_UGT},
                                       {"ge", C::FCMP_OGE, C::ICMP_UGE},
                                       {"lo", C::FCMP_OLT, C::ICMP_ULT},
                                       {"ls", C::FCMP_OLE, C::ICMP_ULE},
                                       {"hi", C::FCMP_OGT, C::ICMP_UGT},
                                       {"hs", C::FCMP_OGE, C::ICMP_UGE},
                                       {"equ", C::FCMP_UEQ},
                                       {"neu", C::FCMP_UNE},
                                       {"ltu", C::FCMP_ULT},
                                       {"leu", C::FCMP_ULE},
                                       {"gtu", C::FCMP_UGT},
                                       {"geu", C::FCMP_UGE},
                                       {"num", C::FCMP_ORD},
                                       {"nan", C::FCMP_UNO}};
  Value *A = read(Left, T.IR), *B = read(Left + 1, T.IR);
  for (const Relation &R : Relations) {
    C::Predicate P = T.isFloat() ? R.OfFloats : R.OfUnsigned;
    if (P != C::BAD_ICMP_PREDICATE && take(R.Name))
      return CreateCmp(T.IsSigned ? ICmpInst::getSignedPredicate(P) : P, A, B);
  }
  return fail(CmpInst::makeCmpResultType(T.IR));
}

void Lifter::compare(bool GivesPredicate) {
  take("ftz");
  Type *To = GivesPredicate ? getInt1Ty() : takeType().IR;
  Value *Holds = comparison(takeType(), 1);
  bool IsPair = Holds->getType()->isVectorTy();
  StringRef Logic = IsPair ? "" : takeOneOf({"and", "or", "xor"});
  auto Combine = [&](Value *V) {
    return Logic.empty() ? V
                         : CreateBinOp(Logic == "and"  ? Instruction::And
                                       : Logic == "or" ? Instruction::Or
                                                       : Instruction::Xor,
                                       V, read(3, getInt1Ty()));
  };
  const Operand &Result = operand(0);
  if (Result.Kind == Operand::Pair) {
    write(Result.Parts[0], fit(Combine(Holds), getInt1Ty()));
    write(Result.Parts[1],
          IsPair ? CreateExtractElement(Holds, 1) : Combine(CreateNot(Holds)));
  } else if (To->isFPOrFPVectorTy()) {
    write(Result, To->isVectorTy() != IsPair
                      ? fail(To)
                      : CreateSelect(Combine(Holds), ConstantFP::get(To, 1),
                                     ConstantFP::get(To, 0)));
  } else {
    write(Result,
          CreateSExt(Combine(Holds),
                     IsPair ? FixedVectorType::get(getInt16Ty(), 2) : To));
  }
}

/// Calls a function that is named after the whole opcode, and whose parameters
/// and result have 64 bits.
void Lifter::callBitOperation(StringRef Opcode) {
  SmallVector<Value *, 4> Sources;
  for (unsigned Index = 1; Index < Current->Operands.size(); ++Index)
    Sources.push_back(read(Index, getInt64Ty()));
  write(operand(0), call("__ptx_" + Opcode + "_" + join(Modifiers, "_"),
                         getInt64Ty(), Sources, /*IsPure=*/true));
  Modifiers.clear();
}

/// A "video" instruction works on the two or four parts of a word.
void Lifter::callVideoOperation(StringRef Name, unsigned Lanes) {
  using host::Video;
  if (Name == "vset")
    Name = takeOneOf({"eq", "ne", "lt", "le", "gt", "ge"});
  else
    takeType();
  bool IsSigned = takeType().IsSigned;
  const char *const *Found = find(Video::Operations, Name);
  if (takeType().IsSigned != IsSigned || Found == std::end(Video::Operations))
    return void(fail());
  Video How = {uint8_t(Found - Video::Operations), uint8_t(Lanes), IsSigned,
               take("sat")   ? Video::Saturate
               : take("add") ? Video::Sum
                             : Video::Wrap};
  Type *Word = getInt32Ty();
  write(operand(0), call("__ptx_video", Word,
                         {getInt32(bit_cast<uint32_t>(How)), read(1, Word),
                          read(2, Word), read(3, Word)},
                         /*IsPure=*/true));
}

bool Lifter::computes(StringRef Opcode) {
  if (Opcode == "mov") {
    write(operand(0), read(1, takeType().IR));
  } else if (Opcode == "selp") {
    Type *T = takeType().IR;
    write(operand(0),
          CreateSelect(read(3, getInt1Ty()), read(1, T), read(2, T)));
  } else if (Opcode == "cvt") {
    convert();
  } else if (Opcode == "set" || Opcode == "setp") {
    compare(Opcode == "setp");
  } else if (is_contained({"bfe", "bfi", "bfind", "bmsk", "dp2a", "dp4a",
                           "lop3", "prmt", "sad", "shf"},
                          Opcode)) {
    callBitOperation(Opcode);
  } else if (Opcode.starts_with("v") &&
             StringRef("24").contains(Opcode.back())) {
    callVideoOperation(Opcode.drop_back(), Opcode.back() - '0');
  } else {
    DataType T = takeType();
    write(operand(0),
          T.isFloat() ? floatResult(Opcode, T) : integerResult(Opcode, T));
  }
  return !HasFailed;
}

} // namespace ckpt::ptx
