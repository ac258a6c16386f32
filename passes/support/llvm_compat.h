// Everything in which LLVM 19 to 22 differ for the CPU passes. No other file
// tests the version. Mind the operands of lifetime markers and of masked
// stores: code that counts them for one version still compiles for another.
#ifndef CKPT_PASSES_SUPPORT_LLVM_COMPAT_H
#define CKPT_PASSES_SUPPORT_LLVM_COMPAT_H

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace ckpt {

// Spellings that serve all versions, where LLVM 22 has a shorter one.

template <class Set, class Range> void insertRange(Set &S, Range &&Elements) {
  S.insert(llvm::adl_begin(Elements), llvm::adl_end(Elements));
}

inline llvm::Triple targetOf(const llvm::Module &M) {
  return llvm::Triple(M.getTargetTriple());
}

inline void moveBefore(llvm::Instruction &I, llvm::Instruction &Position) {
  I.moveBefore(*Position.getParent(), Position.getIterator());
}

/// The object whose life a lifetime marker starts or ends.
inline llvm::Value *lifetimeObject(const llvm::CallBase &Marker) {
  return Marker.getArgOperand(Marker.arg_size() - 1);
}

/// The mask of a masked store or scatter.
inline llvm::Value *storeMask(const llvm::IntrinsicInst &Store) {
  return Store.getArgOperand(Store.arg_size() - 1);
}

/// Whether the pipeline of full LTO lets a plugin run before the vectoriser.
constexpr bool FullLTOHasVectorizerStart = LLVM_VERSION_MAJOR >= 22;

inline bool isGPU(const llvm::Triple &Target) {
  return Target.isNVPTX() || Target.isAMDGPU() || Target.isSPIR() ||
         Target.isSPIRV();
}

inline llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &SE) {
#if LLVM_VERSION_MAJOR >= 22
  return llvm::SCEVExpander(SE, "ckpt", /*PreserveLCSSA=*/false);
#else
  return llvm::SCEVExpander(SE, SE.getDataLayout(), "ckpt",
                            /*PreserveLCSSA=*/false);
#endif
}

#if LLVM_VERSION_MAJOR >= 21

inline llvm::Attribute noCapture(llvm::LLVMContext &Context) {
  return llvm::Attribute::getWithCaptureInfo(Context,
                                             llvm::CaptureInfo::none());
}

/// The attributes which promise that nothing looks at an argument's memory
/// after the call.
constexpr llvm::Attribute::AttrKind NotKeptAttributes[] = {
    llvm::Attribute::Captures, llvm::Attribute::DeadOnUnwind,
    llvm::Attribute::DeadOnReturn};

inline bool isSameSourceLocation(const llvm::DebugLoc &A,
                                 const llvm::DebugLoc &B) {
  return A.isSameSourceLocation(B);
}

#else

inline llvm::Attribute noCapture(llvm::LLVMContext &Context) {
  return llvm::Attribute::get(Context, llvm::Attribute::NoCapture);
}

constexpr llvm::Attribute::AttrKind NotKeptAttributes[] = {
    llvm::Attribute::NoCapture, llvm::Attribute::DeadOnUnwind};

inline bool isSameSourceLocation(const llvm::DebugLoc &A,
                                 const llvm::DebugLoc &B) {
  return A == B;
}

#endif

#if LLVM_VERSION_MAJOR >= 20

using OffsetTerms = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;

/// What LLVM's utilities take to mean the place just before \p I.
inline llvm::BasicBlock::iterator positionOf(llvm::Instruction &I) {
  return I.getIterator();
}

inline bool isMemsetPattern(const llvm::IntrinsicInst &I) {
  return llvm::isa<llvm::MemSetPatternInst>(I);
}

/// \p Value may have another type. \p GV may be replaced as well.
inline void replaceInitializer(llvm::GlobalVariable &GV,
                               llvm::Constant *Value) {
  GV.replaceInitializer(Value);
}

#else

using OffsetTerms = llvm::MapVector<llvm::Value *, llvm::APInt>;

inline llvm::Instruction *positionOf(llvm::Instruction &I) { return &I; }

inline bool isMemsetPattern(const llvm::IntrinsicInst &) { return false; }

inline void replaceInitializer(llvm::GlobalVariable &GV,
                               llvm::Constant *Value) {
  auto *New = new llvm::GlobalVariable(*GV.getParent(), Value->getType(),
                                       GV.isConstant(), GV.getLinkage(), Value,
                                       "", &GV);
  New->copyAttributesFrom(&GV);
  New->takeName(&GV);
  GV.replaceAllUsesWith(New);
  GV.eraseFromParent();
}

#endif

} // namespace ckpt

#endif
