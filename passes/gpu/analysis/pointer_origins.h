// Where each pointer in a kernel, and in all that it calls, may come from.
#ifndef CKPT_PASSES_GPU_ANALYSIS_POINTER_ORIGINS_H
#define CKPT_PASSES_GPU_ANALYSIS_POINTER_ORIGINS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstrTypes.h"

#include <map>

namespace ckpt {

/// Memory that a kernel can point into.
struct Origin {
  enum KindType {
    Unknown,
    /// What the pointer `Offset` bytes into argument `Base` points to.
    Slot,
    /// A __device__ variable.
    Variable,
    /// Memory that ends with the launch: a local or shared variable, or an
    /// argument passed by value.
    Private,
    Constant,
    /// What the kernel itself gets from malloc, and the driver's workspace.
    Heap,
    /// An integer that is no address. No pointer has this origin.
    Number
  };

  KindType Kind = Unknown;
  const llvm::Value *Base = nullptr;
  /// For Private memory, where in `Base` the pointer points.
  int64_t Offset = 0;

  static constexpr int64_t AnyOffset = INT64_MIN;

  bool operator==(const Origin &Other) const {
    return Kind == Other.Kind && Base == Other.Base && Offset == Other.Offset;
  }
};

using Origins = llvm::SmallVector<Origin, 2>;

class PointerOrigins {
public:
  explicit PointerOrigins(const llvm::Function &Kernel);

  /// Returns the kernel, and the functions that it can call.
  llvm::ArrayRef<const llvm::Function *> functions() const {
    return Functions.getArrayRef();
  }

  /// Returns the functions that \p Call may call, or none if that is not known.
  llvm::SmallVector<const llvm::Function *, 1>
  calleesOf(const llvm::CallBase &Call) const;

  /// Returns where \p V may point, which is a pointer or an integer of that
  /// size. A null pointer has no origins.
  Origins of(const llvm::Value *V) const;

  /// Returns the origins that a pointer would have if it were loaded from \p
  /// Address.
  Origins storedAt(const Origin &Address) const;

  /// Returns the origins of every pointer that the \p Size bytes at \p Address
  /// may hold.
  Origins storedIn(const Origin &Address, std::optional<uint64_t> Size) const;

private:
  void visit(const llvm::Instruction &I);
  void visitInteger(const llvm::Instruction &I);
  Origins madeFrom(const llvm::Value *Integer, const llvm::Type *Pointer) const;
  void visitCall(const llvm::CallBase &Call);
  void copy(const Origin &To, const Origin &From, std::optional<uint64_t> Size);
  void store(const Origin &Address, const Origins &Stored);
  void merge(Origins &Into, const Origins &From);
  void flow(const llvm::Value *To, Origins From);

  llvm::SetVector<const llvm::Function *> Functions;
  const llvm::Module &M;
  llvm::DenseMap<const llvm::Value *, Origins> Values;
  llvm::DenseMap<const llvm::Function *, Origins> Returned;
  llvm::DenseMap<const llvm::Value *, std::map<int64_t, Origins>> Contents;
  bool Changed = false;
};

bool holdsPointer(const llvm::Type *T);

/// Returns the value of \p Length, if it is a constant.
std::optional<uint64_t> knownLength(const llvm::Value *Length);

} // namespace ckpt

#endif
