#include "effects/apply.h"

#include "support/runtime.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ckpt {
namespace {

bool isWord(const Value &V) { return V.getType()->isIntOrPtrTy(); }

bool fits(const CallBase &Call, const Expression &E) {
  if (E.TheKind == Expression::Argument)
    return E.Number < Call.arg_size() && isWord(*Call.getArgOperand(E.Number));
  return all_of(E.Operands, [&](const Expression &O) { return fits(Call, O); });
}

bool isPointer(const CallBase &Call, const Expression &E) {
  return E.TheKind != Expression::Argument ||
         Call.getArgOperand(E.Number)->getType()->isPointerTy();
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
  case Effect::Defer:
    return Call.arg_size() <= 3 && !Call.isMustTailCall() &&
           all_of(Call.args(), [](const Use &U) { return isWord(*U); });
  default:
    return true;
  }
}

class Applier {
public:
  Applier(CallBase &Call, BackupEmitter EmitBackup)
      : Call(Call), M(*Call.getModule()), B(&Call), EmitBackup(EmitBackup) {}

  void apply(const Effects &Described) {
    bool IsDeferred = false;
    for (const Effect &E : Described) {
      B.SetInsertPoint(&Call);
      IsDeferred |= E.TheKind == Effect::Defer;
      apply(E);
    }
    if (IsDeferred)
      defer();
  }

private:
  void apply(const Effect &E) {
    switch (E.TheKind) {
    case Effect::None:
    case Effect::Defer:
      return;
    case Effect::Errno:
      return backUpErrno();
    case Effect::Write:
      return write(E.Operands[0], E.Operands[1]);
    case Effect::Allocate:
      return allocate(E.Operands);
    case Effect::Callback: {
      Use &Function = Call.getArgOperandUse(E.Operands[0].Number);
      return Function.set(rt::Twin.call(B, {Function}));
    }
    case Effect::Before:
      return callBefore(E.Operands[0].Name);
    case Effect::After:
      return callAfter(E.Operands[0].Name);
    case Effect::Argument: {
      Use &Passed = Call.getArgOperandUse(E.Operands[0].Number);
      return Passed.set(coerce(B, evaluate(E.Operands[1]), Passed->getType()));
    }
    case Effect::Replace:
      return replace(E.Operands[0].Name);
    }
  }

  Value *integer(const Expression &E) {
    return coerce(B, evaluate(E), B.getInt64Ty());
  }

  /// The result is a pointer, or a 64-bit integer.
  Value *evaluate(const Expression &E) {
    switch (E.TheKind) {
    case Expression::Constant:
      return B.getInt64(E.Number);
    case Expression::Argument: {
      Value *V = Call.getArgOperand(E.Number);
      return V->getType()->isPointerTy()
                 ? V
                 : B.CreateSExtOrTrunc(V, B.getInt64Ty());
    }
    case Expression::Symbol:
      return M.getOrInsertFunction(E.Name, B.getVoidTy(), B.getPtrTy())
          .getCallee();
    case Expression::Call:
      return call(E);
    default:
      break;
    }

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
    case Expression::Min:
      return B.CreateBinaryIntrinsic(Intrinsic::umin, Left, Right);
    default:
      return B.CreateBinaryIntrinsic(Intrinsic::smax, Left, Right);
    }
  }

  Value *call(const Expression &E) {
    SmallVector<Value *> Arguments;
    SmallVector<Type *> Types;
    for (const Expression &Operand : E.Operands)
      Types.push_back(Arguments.emplace_back(evaluate(Operand))->getType());
    CallInst *Result = B.CreateCall(
        M.getOrInsertFunction(E.Name,
                              FunctionType::get(B.getInt64Ty(), Types, false)),
        Arguments);
    Result->setDoesNotThrow();
    return Result;
  }

  void backUpErrno() {
    CallInst *Address =
        B.CreateCall(M.getOrInsertFunction("__errno_location", B.getPtrTy()));
    Address->setDoesNotThrow();
    Address->setDoesNotAccessMemory();
    Address->addFnAttr(Attribute::WillReturn);
    EmitBackup(B, Address, B.getInt64(sizeof(int)));
  }

  /// A null address stands for a result that the caller does not want.
  void write(const Expression &Where, const Expression &Size) {
    Value *Address = coerce(B, evaluate(Where), B.getPtrTy());
    if (isa<ConstantPointerNull>(Address))
      return;
    if (!isKnownNonZero(Address, M.getDataLayout()))
      B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Address),
                                                 &Call, /*Unreachable=*/false));
    EmitBackup(B, Address, integer(Size));
  }

  void allocate(ArrayRef<Expression> Operands) {
    Value *Size = integer(Operands[0]), *Release = evaluate(Operands[1]);
    Value *Extra = Operands.size() > 2 ? integer(Operands[2]) : B.getInt64(0);
    moveAfterCall();
    rt::Allocated.call(B, {&Call, Size, Release, Extra});
  }

  void moveAfterCall() {
    if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
      B.SetInsertPoint(SplitBlockPredecessors(Invoke->getNormalDest(),
                                              Invoke->getParent(), ".returned")
                           ->getTerminator());
    else
      B.SetInsertPoint(Call.getNextNode());
  }

  void callAfter(StringRef Name) {
    SmallVector<Value *> Arguments;
    if (!Call.getType()->isVoidTy())
      Arguments.push_back(&Call);
    append_range(Arguments, Call.args());
    SmallVector<Type *> Types;
    for (Value *V : Arguments)
      Types.push_back(V->getType());
    moveAfterCall();
    auto *Type = FunctionType::get(B.getVoidTy(), Types, false);
    B.CreateCall(M.getOrInsertFunction(Name, Type), Arguments)
        ->setDoesNotThrow();
  }

  void callBefore(StringRef Name) {
    FunctionType *Original = Call.getFunctionType();
    auto *Type = FunctionType::get(B.getVoidTy(), Original->params(),
                                   Original->isVarArg());
    CallInst *First = B.CreateCall(M.getOrInsertFunction(Name, Type),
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

  /// Those attributes of the call that say how its arguments are passed.
  AttributeList passingAttributes() const {
    LLVMContext &Context = Call.getContext();
    AttributeList Kept;
    for (unsigned I = 0; I < Call.arg_size(); ++I)
      for (Attribute::AttrKind Kind :
           {Attribute::ByVal, Attribute::StructRet, Attribute::Alignment,
            Attribute::ZExt, Attribute::SExt})
        if (Attribute A = Call.getParamAttr(I, Kind); A.isValid())
          Kept = Kept.addParamAttribute(Context, I, A);
    return Kept;
  }

  void defer() {
    B.SetInsertPoint(&Call);
    SmallVector<Value *, 4> Arguments = {Call.getCalledOperand()};
    append_range(Arguments, Call.args());
    Arguments.resize(4, B.getInt64(0));
    rt::Defer.call(B, Arguments);

    auto *Invoke = dyn_cast<InvokeInst>(&Call);
    CallBase *Plain = Invoke ? changeToCall(Invoke) : &Call;
    if (!Plain->getType()->isVoidTy())
      Plain->replaceAllUsesWith(Constant::getNullValue(Plain->getType()));
    Plain->eraseFromParent();
  }

  CallBase &Call;
  Module &M;
  IRBuilder<> B;
  BackupEmitter EmitBackup;
};

} // namespace

bool fitsEffects(const CallBase &Call, const Effects &Described) {
  return all_of(Described, [&](const Effect &E) { return fits(Call, E); });
}

void applyEffects(CallBase &Call, const Effects &Described,
                  BackupEmitter EmitBackup) {
  Applier(Call, EmitBackup).apply(Described);
}

} // namespace ckpt
