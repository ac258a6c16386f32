#include "regions/effects/apply.h"

#include "regions/backup.h"
#include "regions/image_tables.h"
#include "regions/source_lines.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {
namespace {

bool isWord(const Value &V) { return V.getType()->isIntOrPtrTy(); }

bool isPointer(const CallBase &Call, const Expression &E) {
  return E.TheKind != Expression::Argument ||
         Call.getArgOperand(E.Number)->getType()->isPointerTy();
}

bool fits(const CallBase &Call, const Expression &E) {
  if (E.TheKind == Expression::Argument)
    return E.Number < Call.arg_size() && isWord(*Call.getArgOperand(E.Number));
  if (E.TheKind == Expression::Arguments)
    return E.Number <= Call.arg_size();
  if (E.TheKind == Expression::Result)
    return isWord(Call) && !Call.isMustTailCall();
  return all_of(E.Operands,
                [&](const Expression &O) { return fits(Call, O); }) &&
         (E.TheKind != Expression::Pointee || isPointer(Call, E.Operands[0]));
}

bool fits(const CallBase &Call, const Effect &E) {
  if (!all_of(E.Operands, [&](const Expression &O) { return fits(Call, O); }))
    return false;
  switch (E.TheKind) {
  case Effect::Write:
  case Effect::Callback:
    return isPointer(Call, E.Operands[0]);
  case Effect::Allocate:
    return Call.getType()->isPointerTy() && !Call.isMustTailCall();
  case Effect::After:
    return !Call.isMustTailCall();
  case Effect::Replace:
    return E.Operands[0].TheKind == Expression::Symbol ||
           !Call.isMustTailCall();
  case Effect::Defer:
  case Effect::Release:
    return Call.arg_size() <= 3 && !Call.isMustTailCall() &&
           all_of(Call.args(), [](const Use &U) { return isWord(*U); });
  default:
    return true;
  }
}

class Applier {
public:
  Applier(CallBase &Call, BackupEmitter EmitBackup)
      : Call(Call), M(*Call.getModule()), B(&Call), EmitBackup(EmitBackup),
        CalleeName(GlobalValue::dropLLVMManglingEscape(
            Call.getCalledOperand()->getName())) {}

  void apply(const Effects &Described) {
    for (const Effect &E : Described) {
      B.SetInsertPoint(&Call);
      apply(E);
    }
    // The other effects may use the call, so it is removed last.
    B.SetInsertPoint(&Call);
    for (const Effect &E : reverse(Described)) {
      if (E.TheKind == Effect::Defer || E.TheKind == Effect::Release)
        return handOver(E.TheKind == Effect::Defer ? rt::Defer : rt::Release);
      if (E.TheKind == Effect::Replace &&
          E.Operands[0].TheKind == Expression::Call)
        return removeCall(call(E.Operands[0], Call.getType()));
    }
  }

private:
  void apply(const Effect &E) {
    switch (E.TheKind) {
    case Effect::None:
    case Effect::Numeric:
    case Effect::Defer:
    case Effect::Release:
      return;
    case Effect::Errno:
      return backUpErrno();
    case Effect::Write:
      return write(E.Operands);
    case Effect::Allocate:
      return allocate(E.Operands);
    case Effect::Callback: {
      Use &Function = Call.getArgOperandUse(E.Operands[0].Number);
      return Function.set(lookUpClone(Call, Function));
    }
    case Effect::Before:
      return callBefore(E.Operands[0]);
    case Effect::After:
      return callAfter(E.Operands[0]);
    case Effect::Argument: {
      Use &Passed = Call.getArgOperandUse(E.Operands[0].Number);
      return Passed.set(coerce(B, evaluate(E.Operands[1]), Passed->getType()));
    }
    case Effect::Require:
      return require(E.Operands[0], E.Operands[1].Name);
    case Effect::Startup:
      return callAtStartup(E.Operands[0].Name);
    case Effect::Replace:
      if (E.Operands[0].TheKind == Expression::Symbol)
        replace(E.Operands[0].Name);
      return;
    }
  }

  Value *integer(const Expression &E) {
    return coerce(B, evaluate(E), B.getInt64Ty());
  }

  Value *widen(Value *V) {
    if (V->getType()->isPointerTy())
      return V;
    return B.CreateIntCast(V, B.getInt64Ty(), !V->getType()->isIntegerTy(1));
  }

  /// The result is a pointer, or a 64-bit integer.
  Value *evaluate(const Expression &E) {
    switch (E.TheKind) {
    case Expression::Constant:
      return B.getInt64(E.Number);
    case Expression::Argument:
      return widen(Call.getArgOperand(E.Number));
    case Expression::Result:
      return widen(&Call);
    case Expression::Symbol:
      return M.getOrInsertFunction(E.Name, B.getVoidTy(), B.getPtrTy())
          .getCallee();
    case Expression::Variable:
      return variable(E.Name);
    case Expression::Call:
      return call(E, B.getInt64Ty());
    case Expression::Select:
      return select(E.Operands);
    case Expression::Pointee:
      return widen(B.CreateLoad(
          B.getInt32Ty(), coerce(B, evaluate(E.Operands[0]), B.getPtrTy())));
    default:
      break;
    }

    assert(E.Operands.size() == 2 && "only binary operators are left");
    Value *Left = evaluate(E.Operands[0]), *Right = integer(E.Operands[1]);
    if (E.TheKind == Expression::Add && Left->getType()->isPointerTy())
      return B.CreatePtrAdd(Left, Right);
    Left = coerce(B, Left, B.getInt64Ty());
    switch (E.TheKind) {
    case Expression::Add:
      return B.CreateAdd(Left, Right);
    case Expression::Subtract:
      return B.CreateSub(Left, Right);
    case Expression::Multiply:
      return B.CreateMul(Left, Right);
    case Expression::Equal:
      return widen(B.CreateICmpEQ(Left, Right));
    case Expression::Min:
      return B.CreateBinaryIntrinsic(Intrinsic::umin, Left, Right);
    default:
      return B.CreateBinaryIntrinsic(Intrinsic::smax, Left, Right);
    }
  }

  /// Evaluates only the chosen value, since the other may follow a null
  /// pointer.
  Value *select(ArrayRef<Expression> Operands) {
    Value *Condition = B.CreateIsNotNull(evaluate(Operands[0]));
    Instruction *Next = &*B.GetInsertPoint(), *Arms[2];
    SplitBlockAndInsertIfThenElse(Condition, Next, &Arms[0], &Arms[1]);
    B.SetInsertPoint(Next);
    PHINode *Result = B.CreatePHI(B.getInt64Ty(), 2);
    for (auto [Arm, Operand] : zip(Arms, Operands.drop_front())) {
      B.SetInsertPoint(Arm);
      Value *Chosen = integer(Operand);
      Result->addIncoming(Chosen, Arm->getParent());
    }
    B.SetInsertPoint(Next);
    return Result;
  }

  Value *call(const Expression &E, Type *ResultType) {
    SmallVector<Value *> Arguments;
    SmallVector<Type *> Types;
    AttributeList Attributes;
    bool IsVariadic = false;
    for (const Expression &Operand : E.Operands) {
      IsVariadic = Operand.TheKind == Expression::Arguments;
      if (IsVariadic) {
        Attributes = passingAttributes(Operand.Number, Arguments.size());
        append_range(Arguments, drop_begin(Call.args(), Operand.Number));
      } else {
        Types.push_back(Arguments.emplace_back(evaluate(Operand))->getType());
      }
    }
    CallInst *Result = B.CreateCall(
        M.getOrInsertFunction(E.Name,
                              FunctionType::get(ResultType, Types, IsVariadic)),
        Arguments);
    Result->setAttributes(Attributes);
    Result->setDoesNotThrow();
    return Result;
  }

  /// Declares the global weak. If the program has its own function in place of
  /// the library's, the variable may be missing, and its address is then null.
  Constant *variable(StringRef Name) {
    Type *Opaque = ArrayType::get(B.getInt8Ty(), 0);
    return M.getOrInsertGlobal(Name, Opaque, [&] {
      return new GlobalVariable(M, Opaque, /*isConstant=*/false,
                                GlobalValue::ExternalWeakLinkage, nullptr,
                                Name);
    });
  }

  void backUpErrno() {
    CallInst *Address =
        B.CreateCall(M.getOrInsertFunction("__errno_location", B.getPtrTy()));
    Address->setDoesNotThrow();
    Address->setDoesNotAccessMemory();
    Address->addFnAttr(Attribute::WillReturn);
    // errno is always writable, so a rollback may restore it even if the call
    // did not set it.
    Backup::create(B, Address, B.getInt64(sizeof(int))).setIsWritten(true);
  }

  /// A null address stands for a result that the caller does not want.
  void write(ArrayRef<Expression> Operands) {
    Value *Address = coerce(B, evaluate(Operands[0]), B.getPtrTy());
    if (isa<ConstantPointerNull>(Address))
      return;
    if (!isKnownNonZero(Address, M.getDataLayout()))
      B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Address),
                                                 &Call, /*Unreachable=*/false));
    Value *Size = integer(Operands[1]);
    if (Operands.size() == 2)
      return EmitBackup(B, Address, Size);
    rt::BackupStrided.call(
        B, {Address, Size, integer(Operands[2]), integer(Operands[3])});
  }

  void allocate(ArrayRef<Expression> Operands) {
    Value *Size = integer(Operands[0]), *Release = evaluate(Operands[1]);
    Value *Extra = Operands.size() > 2 ? integer(Operands[2]) : B.getInt64(0);
    moveAfterCall();
    rt::Allocated.call(B, {&Call, Size, Release, Extra});
  }

  void callAfter(const Expression &E) {
    moveAfterCall();
    if (E.TheKind == Expression::Call) {
      call(E, B.getVoidTy());
      return;
    }
    SmallVector<Value *> Arguments;
    if (!Call.getType()->isVoidTy())
      Arguments.push_back(&Call);
    append_range(Arguments, Call.args());
    SmallVector<Type *> Types;
    for (Value *V : Arguments)
      Types.push_back(V->getType());
    auto *Type = FunctionType::get(B.getVoidTy(), Types, false);
    B.CreateCall(M.getOrInsertFunction(E.Name, Type), Arguments)
        ->setDoesNotThrow();
  }

  /// Moves the builder past the call, and past what earlier effects put there.
  void moveAfterCall() {
    if (auto *Invoke = dyn_cast<InvokeInst>(&Call); Invoke && !Continuation)
      Continuation = SplitBlockPredecessors(Invoke->getNormalDest(),
                                            Invoke->getParent(), ".returned")
                         ->getTerminator();
    else if (!Continuation)
      Continuation = Call.getNextNode();
    B.SetInsertPoint(Continuation);
  }

  void require(const Expression &Condition, StringRef Text) {
    if (Condition.contains(Expression::Result))
      moveAfterCall();
    Value *Fails = B.CreateIsNull(evaluate(Condition));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Fails, B.GetInsertPoint(),
                                               /*Unreachable=*/false));
    emitUnknown(B, Call, "'" + CalleeName + "' " + Text);
  }

  void callAtStartup(StringRef Name) {
    std::string Mark = (StartupMarkPrefix + Name).str();
    if (M.getNamedMetadata(Mark))
      return;
    M.getOrInsertNamedMetadata(Mark);
    // The program's own constructors, which may open regions, start at 101.
    appendToGlobalCtors(
        M,
        cast<Function>(M.getOrInsertFunction(Name, B.getVoidTy()).getCallee()),
        /*Priority=*/100);
  }

  void callBefore(const Expression &E) {
    if (E.TheKind == Expression::Call) {
      call(E, B.getVoidTy());
      return;
    }
    FunctionType *Original = Call.getFunctionType();
    auto *Type = FunctionType::get(B.getVoidTy(), Original->params(),
                                   Original->isVarArg());
    CallInst *First = B.CreateCall(M.getOrInsertFunction(E.Name, Type),
                                   SmallVector<Value *>(Call.args()));
    First->setAttributes(passingAttributes());
    First->setDoesNotThrow();
  }

  void replace(StringRef Name) {
    bool CanThrow = !Call.doesNotThrow();
    Call.setCalledFunction(M.getOrInsertFunction(Name, Call.getFunctionType()));
    Call.setAttributes(passingAttributes());
    if (!CanThrow)
      Call.setDoesNotThrow();
  }

  /// Returns the attributes that say how the call's arguments are passed, for a
  /// new call in which the arguments from \p From on start at index \p To.
  AttributeList passingAttributes(unsigned From = 0, unsigned To = 0) const {
    LLVMContext &Context = Call.getContext();
    AttributeList Kept;
    for (unsigned I = From; I < Call.arg_size(); ++I)
      for (Attribute::AttrKind Kind :
           {Attribute::ByVal, Attribute::StructRet, Attribute::Alignment,
            Attribute::ZExt, Attribute::SExt})
        if (Attribute A = Call.getParamAttr(I, Kind); A.isValid())
          Kept = Kept.addParamAttribute(Context, I - From + To, A);
    return Kept;
  }

  /// Replaces the call with one to \p Runtime, which makes it now or later.
  void handOver(const RuntimeFunction &Runtime) {
    SmallVector<Value *, 4> Arguments = {Call.getCalledOperand()};
    append_range(Arguments, Call.args());
    assert(Arguments.size() <= 4 && "the runtime passes three arguments");
    Arguments.resize(4, B.getInt64(0));
    Runtime.call(B, Arguments);
    removeCall(Call.use_empty() ? nullptr
                                : Constant::getNullValue(Call.getType()));
  }

  void removeCall(Value *Result) {
    auto *Invoke = dyn_cast<InvokeInst>(&Call);
    CallBase *Plain = Invoke ? changeToCall(Invoke) : &Call;
    if (!Plain->use_empty())
      Plain->replaceAllUsesWith(Result);
    Plain->eraseFromParent();
  }

  CallBase &Call;
  Module &M;
  IRBuilder<> B;
  BackupEmitter EmitBackup;
  StringRef CalleeName;
  Instruction *Continuation = nullptr;
};

} // namespace

bool fitsEffects(const CallBase &Call, const Effects &Described) {
  return all_of(Described, [&](const Effect &E) { return fits(Call, E); });
}

void applyEffects(CallBase &Call, const Effects &Described,
                  BackupEmitter EmitBackup) {
  assert(fitsEffects(Call, Described) && "the call lacks an argument");
  Applier(Call, EmitBackup).apply(Described);
}

} // namespace ckpt
