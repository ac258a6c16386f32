#include "gpu/ptx/lifter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt::ptx {

Lifter::Lifter(const InlineAsm &Asm, Function &Into)
    : IRBuilder(BasicBlock::Create(Into.getContext(), "", &Into)), Asm(Asm),
      F(Into), Scopes(1) {}

Value *Lifter::fail(Type *T) {
  HasFailed = true;
  return T ? Constant::getNullValue(T) : nullptr;
}

static AllocaInst *newRegister(Function &F, Type *T) {
  return IRBuilder<>(&F.front(), F.front().begin()).CreateAlloca(T);
}

bool Lifter::run() {
  std::optional<std::vector<Statement>> Statements = parse(Asm.getAsmString());
  if (!Statements)
    return false;

  // $N names the outputs and then the inputs. An input may be tied to an
  // output, and then gives it its first value.
  Type *Result = F.getReturnType();
  SmallVector<AllocaInst *> Outputs;
  Argument *Input = F.arg_begin();
  for (auto [Index, Constraint] : enumerate(Asm.ParseConstraints())) {
    if (Constraint.isIndirect)
      return false;
    AllocaInst *&Register = Scopes[0]["$" + utostr(Index)];
    if (Constraint.Type == InlineAsm::isOutput) {
      Register = Outputs.emplace_back(newRegister(
          F,
          Result->isStructTy() ? Result->getStructElementType(Index) : Result));
    } else if (Constraint.Type == InlineAsm::isInput) {
      unsigned Tied = 0;
      Register = to_integer(Constraint.Codes.front(), Tied)
                     ? Outputs[Tied]
                     : newRegister(F, Input->getType());
      CreateStore(fit(Input++, Register->getAllocatedType()), Register);
    }
  }
  Carry = newRegister(F, getInt1Ty());

  for (const Statement &S : *Statements)
    if (!HasFailed)
      translate(S);

  Value *All = Outputs.empty() ? nullptr : PoisonValue::get(Result);
  for (auto [Index, Output] : enumerate(Outputs)) {
    Value *One = CreateLoad(Output->getAllocatedType(), Output);
    All = Result->isStructTy() ? CreateInsertValue(All, One, Index) : One;
  }
  All ? CreateRet(All) : CreateRetVoid();
  // A branch may name a label in another piece of assembly.
  return !HasFailed &&
         all_of(F, [](BasicBlock &Block) { return Block.getTerminator(); });
}

void Lifter::declare(const Statement &S) {
  Type *T = getIntNTy(takeType().bits());
  for (const Operand &Name : S.Operands) {
    unsigned Count = 0;
    if (Name.Parts.empty())
      Scopes.back()[Name.Text] = newRegister(F, T);
    else if (!to_integer(Name.Parts.front().Text, Count))
      fail();
    while (Count--)
      Scopes.back()[(Name.Text + Twine(Count)).str()] = newRegister(F, T);
  }
}

BasicBlock *Lifter::label(StringRef Name) {
  BasicBlock *&Block = Labels[Name];
  if (!Block)
    Block = BasicBlock::Create(Context, "", &F);
  return Block;
}

void Lifter::translate(const Statement &S) {
  Current = &S;
  Modifiers = S.Modifiers;
  auto ContinueIn = [&](BasicBlock *Next, BasicBlock *Target) {
    CreateBr(Target);
    SetInsertPoint(Next);
  };
  auto NewBlock = [&] { return BasicBlock::Create(Context, "", &F); };
  BasicBlock *After = nullptr;
  if (S.Guard) {
    After = NewBlock();
    BasicBlock *Taken = NewBlock();
    CreateCondBr(read(*S.Guard, getInt1Ty()), Taken, After);
    SetInsertPoint(Taken);
  }

  if (S.Kind == Statement::OpenScope) {
    Scopes.emplace_back();
  } else if (S.Kind == Statement::CloseScope && Scopes.size() > 1) {
    Scopes.pop_back();
  } else if (S.Kind == Statement::Registers) {
    declare(S);
  } else if (S.Kind == Statement::Label && label(S.Name)->empty()) {
    ContinueIn(label(S.Name), label(S.Name));
  } else if (S.Kind == Statement::Instruction && S.Name == "bra") {
    take("uni");
    ContinueIn(NewBlock(), label(operand(0).Text));
  } else if (S.Kind != Statement::Instruction ||
             !(hasEffect(S.Name) || computes(S.Name))) {
    fail();
  }
  HasFailed |= !Modifiers.empty();
  if (After)
    ContinueIn(After, After);
}

bool Lifter::take(StringRef Modifier) {
  auto *Found = find(Modifiers, Modifier);
  if (Found == Modifiers.end())
    return false;
  Modifiers.erase(Found);
  return true;
}

StringRef Lifter::takeOneOf(ArrayRef<StringRef> Choices) {
  const StringRef *Found =
      find_if(Choices, [&](StringRef Choice) { return take(Choice); });
  return Found == Choices.end() ? StringRef() : *Found;
}

void Lifter::ignore(ArrayRef<StringRef> Prefixes) {
  erase_if(Modifiers, [&](StringRef Modifier) {
    return is_contained(Prefixes, Modifier.split("::").first);
  });
}

DataType Lifter::takeType() {
  for (StringRef Modifier : Modifiers) {
    StringRef Name = Modifier;
    bool IsPair = Name.consume_back("x2");
    Type *T = StringSwitch<Type *>(Name)
                  .Case("pred", getInt1Ty())
                  .Case("f16", getHalfTy())
                  .Case("bf16", getBFloatTy())
                  .Case("f32", getFloatTy())
                  .Case("f64", getDoubleTy())
                  .Default(nullptr);
    if (unsigned Bits = 0; !T && !IsPair && Name.find_first_of("bus") == 0 &&
                           to_integer(Name.drop_front(), Bits, 10) &&
                           Bits >= 8 && isPowerOf2_32(Bits))
      T = getIntNTy(Bits);
    if (T && take(Modifier))
      return {IsPair ? FixedVectorType::get(T, 2) : T, Name[0] == 's'};
  }
  fail();
  return {getInt32Ty(), false};
}

const Operand &Lifter::operand(unsigned Index) {
  static const Operand Missing;
  HasFailed |= Index >= Current->Operands.size();
  return Index < Current->Operands.size() ? Current->Operands[Index] : Missing;
}

AllocaInst *Lifter::findRegister(StringRef Name) const {
  for (const StringMap<AllocaInst *> &Scope : reverse(Scopes))
    if (AllocaInst *Register = Scope.lookup(Name))
      return Register;
  return nullptr;
}

Value *Lifter::fit(Value *V, Type *To, bool IsSigned) {
  if (V->getType() == To)
    return V;
  if (V->getType()->isAggregateType() || To->isAggregateType())
    return fail(To);
  auto BitsOf = [&](Type *T) {
    return getIntNTy(F.getDataLayout().getTypeSizeInBits(T));
  };
  Value *Bits = CreateBitOrPointerCast(V, BitsOf(V->getType()));
  return CreateBitOrPointerCast(CreateIntCast(Bits, BitsOf(To), IsSigned), To);
}

Value *Lifter::readNumber(const Operand &O, Type *T) {
  StringRef Text = O.Text;
  uint64_t Bits = 0;
  double Real = 0;
  bool IsSingle = Text.consume_front_insensitive("0f");
  if (IsSingle || Text.consume_front_insensitive("0d")) {
    if (!to_integer(Text, Bits, 16) || O.IsNegated)
      return fail(T);
    Value *Exact = fit(getInt64(Bits), IsSingle ? getFloatTy() : getDoubleTy());
    return T->isFloatingPointTy() ? CreateFPCast(Exact, T) : fit(Exact, T);
  }
  if (T->isFloatingPointTy())
    return to_float(Text, Real) ? ConstantFP::get(T, O.IsNegated ? -Real : Real)
                                : fail(T);
  Text.consume_back_insensitive("u");
  return to_integer(Text, Bits) ? fit(getInt64(O.IsNegated ? -Bits : Bits), T)
                                : fail(T);
}

Value *Lifter::readSpecialRegister(StringRef Name) {
  std::string Dotted = Name.str();
  replace(Dotted, '_', '.');
  for (StringRef Spelling : {Name, StringRef(Dotted)})
    if (Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(
            ("llvm.nvvm.read.ptx.sreg." + Spelling).str()))
      return CreateIntrinsic(Id, {});
  return call("__ptx_" + Name, getInt32Ty(), {}, /*IsPure=*/false);
}

Value *Lifter::read(const Operand &O, Type *T) {
  if (O.Kind == Operand::Vector) {
    unsigned Count = O.Parts.size(), Bits = T->getPrimitiveSizeInBits();
    if (Bits == 0 || Bits % Count)
      return fail(T);
    Type *Part = T->isVectorTy() ? T->getScalarType() : getIntNTy(Bits / Count);
    Value *All = PoisonValue::get(FixedVectorType::get(Part, Count));
    for (auto [Index, Element] : enumerate(O.Parts))
      All = CreateInsertElement(All, read(Element, Part), Index);
    return fit(All, T);
  }
  if (O.Kind != Operand::Word || O.Text.empty())
    return fail(T);
  if (AllocaInst *Register = findRegister(O.Text)) {
    Value *V = fit(CreateLoad(Register->getAllocatedType(), Register), T);
    return !O.IsNegated ? V : T == getInt1Ty() ? CreateNot(V) : fail(T);
  }
  if (O.Text == "WARP_SZ")
    return fit(getInt32(32), T);
  return O.Text[0] == '%' ? fit(readSpecialRegister(O.Text.drop_front()), T)
                          : readNumber(O, T);
}

void Lifter::write(const Operand &O, Value *V, bool IsSigned) {
  if (O.Kind == Operand::Vector) {
    unsigned Count = O.Parts.size();
    unsigned Bits = V->getType()->getPrimitiveSizeInBits();
    if (Bits == 0 || Bits % Count)
      return void(fail());
    V = fit(V, FixedVectorType::get(getIntNTy(Bits / Count), Count));
    for (auto [Index, Element] : enumerate(O.Parts))
      write(Element, CreateExtractElement(V, Index), IsSigned);
  } else if (AllocaInst *Register =
                 O.Kind == Operand::Word ? findRegister(O.Text) : nullptr) {
    CreateStore(fit(V, Register->getAllocatedType(), IsSigned), Register);
  } else if (O.Text != "_") {
    fail();
  }
}

Value *Lifter::call(const Twine &Name, Type *Result,
                    ArrayRef<Value *> Arguments, bool IsPure) {
  auto Types = to_vector(map_range(Arguments, std::mem_fn(&Value::getType)));
  CallInst *Call = CreateCall(
      F.getParent()->getOrInsertFunction(
          Name.str(), FunctionType::get(Result, Types, /*isVarArg=*/false)),
      Arguments);
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  if (IsPure)
    Call->setDoesNotAccessMemory();
  return Call;
}

} // namespace ckpt::ptx
