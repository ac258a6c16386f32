// How labels cross calls. A library function with a `trace` effect does what
// that says. Any other callee gets the labels through the runtime, which counts
// them as output if the other side turns out not to be analysed.

#include "trace/labels.h"
#include "trace/library.h"
#include "trace/trace.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ckpt::trace {

/// Passes the lanes of \p V in the slots from \p Slot on.
static void pass(Labels &L, Value *IsAnalysed, uint64_t &Slot, Value *V) {
  IRBuilder<> &B = L.B;
  for (auto [Label, Scalar] : zip_equal(L.of(V), L.split(V))) {
    Type *T = Scalar->getType();
    Value *Bits = T->isPointerTy() || T->isIntegerTy(64)
                      ? B.CreateBitOrPointerCast(Scalar, B.getInt64Ty())
                      : B.getInt64(0);
    hook::Pass(B, IsAnalysed, Slot++, Label, Bits);
  }
}

/// Gives the lanes of \p V the labels in the slots from \p Slot on.
static void take(Labels &L, Value *IsAnalysed, uint64_t &Slot, Value *V) {
  L.setEach(V, [&](size_t) { return hook::Take(L.B, IsAnalysed, Slot++); });
}

Value *traceEntry(Function &F, Labels &L) {
  IRBuilder<> &B = L.B;
  B.SetInsertPoint(&F.front(), F.front().begin());
  bool MayHandleSignals = F.hasLocalLinkage()
                              ? F.hasAddressTaken()
                              : !F.hasAvailableExternallyLinkage();
  Value *Self = ConstantPointerNull::get(B.getPtrTy());
  Value *IsAnalysed = hook::Enter(B, MayHandleSignals ? &F : Self);

  uint64_t Slot = 0;
  for (Argument &A : F.args()) {
    if (A.hasByValAttr())
      hook::TakeObject(B, IsAnalysed, Slot++, &A,
                       A.getPassPointeeByValueCopySize(F.getDataLayout()));
    else
      take(L, IsAnalysed, Slot, &A);
  }
  return IsAnalysed;
}

void traceReturn(ReturnInst &Return, Value *CallerIsAnalysed, Labels &L) {
  uint64_t Slot = 0;
  if (Value *Result = Return.getReturnValue())
    pass(L, CallerIsAnalysed, Slot, Result);
}

namespace {

class CallTracer {
public:
  CallTracer(CallBase &Call, Labels &L) : Call(Call), L(L), B(L.B) {}

  void traceOrdinary(bool IsKnownAnalysed) {
    Value *Callee = Call.getCalledOperand();
    L.keep(Callee);
    Value *Null = ConstantPointerNull::get(B.getPtrTy());
    Value *IsAnalysed = IsKnownAnalysed ? hook::Call(B, Null, Null)
                                        : hook::Call(B, Callee, calleeText());
    uint64_t Slot = 0;
    for (auto [N, Argument] : enumerate(Call.args())) {
      if (Call.isByValArgument(N))
        L.keep(Argument);
      // The callee reads variadic arguments from memory that has no labels, so
      // they count as output.
      bool IsNamed = N < Call.getFunctionType()->getNumParams();
      pass(L, IsNamed ? IsAnalysed : B.getInt32(false), Slot, Argument);
    }
    // Even a pure function now writes the tape.
    Call.removeFnAttr(Attribute::Memory);
    if (auto *Declared = dyn_cast<Function>(Callee))
      Declared->removeFnAttr(Attribute::Memory);

    L.moveAfter(Call);
    Slot = 0;
    take(L, IsAnalysed, Slot, &Call);
  }

  void traceAssembly() {
    if (!StringRef(cast<InlineAsm>(Call.getCalledOperand())->getAsmString())
             .empty())
      hook::Assembly(B);
    passAsOutput();
  }

  void traceIntrinsic() {
    if (is_contained({Intrinsic::fma, Intrinsic::fmuladd},
                     Call.getIntrinsicID()))
      traceMultiplyAdd();
    else if (Call.doesNotAccessMemory())
      tracePure();
    else if (!Call.onlyAccessesInaccessibleMemory())
      passAsOutput();
    else
      for (Value *Argument : Call.args())
        L.keep(Argument);
  }

  void traceDescribed(const TraceEffects &D) {
    assert(!D.IsPartial && "such a callee must be traced as an unknown one");
    switch (D.TheKind) {
    case TraceEffects::Hooks:
      return traceHooks(D);
    case TraceEffects::Math:
      L.setMath(Call, D.Derivative, to_vector_of<Value *>(Call.args()));
      break;
    case TraceEffects::MultiplyAdd:
      traceMultiplyAdd();
      break;
    case TraceEffects::Pure:
      tracePure();
      break;
    }
    // The operands decide whether libm sets errno.
    if (!Call.doesNotAccessMemory())
      for (Value *Label : L.of(&Call))
        if (!Labels::isNone(Label))
          hook::Errno(B, Label);
  }

  void emitHooks(ArrayRef<Expression> Hooks) {
    for (const Expression &Hook : Hooks) {
      SmallVector<Value *, 3> Operands;
      for (const Expression &Operand : Hook.Operands)
        Operands.push_back(evaluate(Operand));
      callHook(B, Hook.Name, Access::Program, B.getVoidTy(), Operands);
    }
  }

private:
  /// Returns a string that names the callee, for the runtime's warning that
  /// says why a variable was kept.
  Value *calleeText() {
    const Value *Callee = namedCallee(Call);
    StringRef Name = isa<GlobalValue>(Callee) ? Callee->getName() : "";
    std::string Symbol = ("ckpt.callee." + Name).str();
    if (Value *Known = Call.getModule()->getNamedGlobal(Symbol))
      return Known;
    return B.CreateGlobalString(
        Name.empty()
            ? "a function that is called through a pointer"
            : "'" + demangle(GlobalValue::dropLLVMManglingEscape(Name)) + "'",
        Symbol);
  }

  void passAsOutput() {
    uint64_t Slot = 0;
    for (Value *Argument : Call.args())
      pass(L, B.getInt32(false), Slot, Argument);
  }

  void traceMultiplyAdd() {
    Value *First = Call.getArgOperand(0), *Second = Call.getArgOperand(1);
    Lanes X = L.of(First), Y = L.of(Second), Z = L.of(Call.getArgOperand(2));
    Lanes Xs = L.split(First), Ys = L.split(Second);
    L.setEach(&Call, [&](size_t N) {
      return L.linear({{X[N], Ys[N]}, {Y[N], Xs[N]}, {Z[N], L.number(1)}});
    });
  }

  void tracePure() {
    Lanes All;
    for (Value *Argument : Call.args())
      append_range(All, L.of(Argument));
    Value *Mixed = L.mix(All);
    L.setEach(&Call, [&](size_t) { return Mixed; });
  }

  void traceHooks(const TraceEffects &D) {
    for (auto [N, Argument] : enumerate(Call.args())) {
      if (!Argument->getType()->isFPOrFPVectorTy())
        L.keep(Argument);
      else
        for (Value *Label : L.of(Argument))
          hook::Output(B, Label);
      if (Argument->getType()->isPointerTy() && !D.OnOtherPointers.empty() &&
          !usesArgument(D, N))
        callHook(B, D.OnOtherPointers, Access::Program, B.getVoidTy(),
                 {B.CreatePtrToInt(Argument, B.getInt64Ty())});
    }
    emitHooks(D.Before);
    L.moveAfter(Call);
    emitHooks(D.After);
  }

  /// Returns an operand of a hook as a 64-bit integer.
  Value *evaluate(const Expression &E) {
    if (E.TheKind == Expression::Constant)
      return B.getInt64(E.Number);
    if (E.TheKind == Expression::Multiply) {
      Value *Left = evaluate(E.Operands[0]);
      return B.CreateMul(Left, evaluate(E.Operands[1]));
    }
    bool IsResult = E.TheKind == Expression::Result;
    assert((IsResult || E.TheKind == Expression::Argument) &&
           "the parser allows no other operand of a hook");
    Value *V = IsResult ? &Call : Call.getArgOperand(E.Number);
    return V->getType()->isPointerTy()
               ? B.CreatePtrToInt(V, B.getInt64Ty())
               : B.CreateIntCast(V, B.getInt64Ty(), /*isSigned=*/IsResult);
  }

  CallBase &Call;
  Labels &L;
  IRBuilder<> &B;
};

} // namespace

/// Whether \p F is traced here, and the linker has no other body to choose.
static bool isKnownAnalysed(const Function *F, const FunctionSet &Traced) {
  return F && Traced.contains(F) &&
         (F->hasAvailableExternallyLinkage() ||
          (F->isStrongDefinitionForLinker() && F->isDSOLocal()));
}

static bool formatsErrno(const Value *Argument) {
  StringRef Text;
  return Argument->getType()->isPointerTy() &&
         getConstantStringInfo(Argument, Text) && Text.contains("%m");
}

void traceCall(CallBase &Call, const FunctionSet &Traced, Labels &L) {
  if (hook::Override.isCalledBy(Call))
    return;
  CallTracer Tracer(Call, L);
  if (any_of(Call.args(), formatsErrno))
    Tracer.emitHooks(Expression{Expression::Call, 0, "read_errno"});
  if (isSave(Call))
    hook::Version(L.B, L.of(Call.getArgOperand(1)).front());
  const TraceEffects *D = describe(Call);
  if (D && D->IsPartial)
    Tracer.emitHooks(std::exchange(D, nullptr)->Before);

  if (Call.isInlineAsm())
    Tracer.traceAssembly();
  else if (D)
    Tracer.traceDescribed(*D);
  else if (Call.getIntrinsicID() != Intrinsic::not_intrinsic)
    Tracer.traceIntrinsic();
  else
    Tracer.traceOrdinary(isKnownAnalysed(Call.getCalledFunction(), Traced));
}

} // namespace ckpt::trace
