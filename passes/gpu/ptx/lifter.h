// Translates one piece of inline PTX into a function of LLVM IR. Registers are
// stack variables, which the caller promotes. lifter.cpp has the operands and
// the control flow, arithmetic.cpp the instructions that only compute, and
// effects.cpp those that use memory or other threads.
#ifndef CKPT_PASSES_GPU_PTX_LIFTER_H
#define CKPT_PASSES_GPU_PTX_LIFTER_H

#include "gpu/ptx/syntax.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace ckpt::ptx {

/// A type modifier such as `.u32` or `.f16x2`.
struct DataType {
  llvm::Type *IR;
  bool IsSigned;

  bool isFloat() const { return IR->isFPOrFPVectorTy(); }
  unsigned bits() const { return IR->getPrimitiveSizeInBits(); }
};

class Lifter : llvm::IRBuilder<> {
public:
  /// \p Into is an empty function of the assembly's type.
  Lifter(const llvm::InlineAsm &Asm, llvm::Function &Into);

  /// Returns false if any instruction, modifier or operand is not known. The
  /// function is then of no use.
  bool run();

private:
  // A step that fails calls fail() and goes on with some value of the right
  // type, so that no caller needs to test for it.
  llvm::Value *fail(llvm::Type *T = nullptr);

  void declare(const Statement &S);
  void translate(const Statement &S);
  llvm::AllocaInst *findRegister(llvm::StringRef Name) const;
  llvm::BasicBlock *label(llvm::StringRef Name);

  /// Each of these consumes modifiers of the current instruction. One that is
  /// left over at its end is a failure.
  bool take(llvm::StringRef Modifier);
  llvm::StringRef takeOneOf(llvm::ArrayRef<llvm::StringRef> Choices);
  void ignore(llvm::ArrayRef<llvm::StringRef> Prefixes);
  DataType takeType();

  const Operand &operand(unsigned Index);
  /// Reinterprets the bits of \p V, and extends or truncates them.
  llvm::Value *fit(llvm::Value *V, llvm::Type *To, bool IsSigned = false);
  llvm::Value *read(const Operand &O, llvm::Type *T);
  llvm::Value *read(unsigned Index, llvm::Type *T) {
    return read(operand(Index), T);
  }
  llvm::Value *readNumber(const Operand &O, llvm::Type *T);
  llvm::Value *readSpecialRegister(llvm::StringRef Name);
  void write(const Operand &O, llvm::Value *V, bool IsSigned = false);
  /// Calls a function that the device's library has.
  llvm::Value *call(const llvm::Twine &Name, llvm::Type *Result,
                    llvm::ArrayRef<llvm::Value *> Arguments, bool IsPure);

  /// Each returns false if the opcode is not of its kind.
  bool computes(llvm::StringRef Opcode);
  bool hasEffect(llvm::StringRef Opcode);

  // arithmetic.cpp
  llvm::Value *integerResult(llvm::StringRef Opcode, DataType T);
  llvm::Value *product(DataType T);
  llvm::Value *withCarry(bool Subtracts, llvm::Value *A, llvm::Value *B,
                         bool UsesCarry);
  llvm::Value *floatResult(llvm::StringRef Opcode, DataType T);
  llvm::Value *exactResult(llvm::StringRef Opcode,
                           llvm::ArrayRef<llvm::Value *> Sources);
  llvm::Value *narrow(llvm::Value *V, llvm::Type *To, llvm::StringRef Rounding);
  llvm::Value *clamp(llvm::Value *V);
  llvm::Value *comparison(DataType T, unsigned Left);
  void convert();
  void compare(bool GivesPredicate);
  void callBitOperation(llvm::StringRef Opcode);
  void callVideoOperation(llvm::StringRef Name, unsigned Lanes);

  // effects.cpp
  bool takeSharedSpace();
  llvm::Value *address(unsigned Index, bool IsShared);
  llvm::Type *takeVector(llvm::Type *Element);
  void access(bool Stores);
  void update(bool GivesOld);
  void copyAsync();
  void useBarrierObject();
  void shuffle();
  void vote();
  void waitAtBarrier();
  void fetchTexel();
  void accessSurface(bool Stores);

  const llvm::InlineAsm &Asm;
  llvm::Function &F;
  std::vector<llvm::StringMap<llvm::AllocaInst *>> Scopes;
  llvm::StringMap<llvm::BasicBlock *> Labels;
  llvm::AllocaInst *Carry = nullptr;
  const Statement *Current = nullptr;
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
  bool HasFailed = false;
};

} // namespace ckpt::ptx

#endif
