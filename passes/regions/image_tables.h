// An image is an executable or a shared library. This file adds entries to the
// tables that the linker gathers for each image, and emits the constructor that
// registers them with the runtime. See abi::Image.
//
// An entry pairs a function with its instrumented clone. If other files can
// name the function `f`, its entry is the hidden symbol `f.ckpt.entry`. They
// refer to it weakly, so it pulls no member from an archive. Each entry has a
// section of its own, which the linker may drop.
#ifndef CKPT_PASSES_REGIONS_IMAGE_TABLES_H
#define CKPT_PASSES_REGIONS_IMAGE_TABLES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ckpt {

class ImageTables {
public:
  explicit ImageTables(llvm::Module &M) : M(M) {}

  /// Adds and returns the entry of \p Symbol, a function or an alias of one.
  llvm::GlobalVariable *addClone(llvm::GlobalValue &Symbol,
                                 llvm::Function &Clone,
                                 uint64_t WrittenArguments);
  /// Adds the entry of a function in a library that ckpt did not compile.
  void addLibraryClone(llvm::Function &Declaration, llvm::Function &Clone);
  /// Says that \p Declaration is declared pure, and that its address is taken.
  void addDeclaredPure(llvm::Function &Declaration);
  /// Says that the address of the function of \p Entry is taken.
  void addTaken(llvm::GlobalVariable &Entry);
  /// Adds a function that lists this module's CKPT_PRESERVE globals.
  void addPreservedLister(llvm::Function &Lister);

  void emit();

private:
  llvm::GlobalVariable *addEntry(llvm::Constant *Value, const char *Section);

  llvm::Module &M;
  /// Entries that the linker must keep, and ones that it may drop.
  llvm::SmallVector<llvm::GlobalValue *> Retained, Droppable;
};

/// Has the image of \p M register its tables, with a runtime of this ABI.
void registerImage(llvm::Module &M);

/// Emits a constructor for a file whose references to the runtime are weak. A
/// linker that was not given the runtime may have bound only some of them.
void checkBindingsAtLoad(llvm::Module &M, bool NeedsLibstdcxx);

/// Returns the entry that has the name of \p Symbol. Its address is null if no
/// file of the image defines it.
llvm::GlobalVariable *entryNamedAfter(llvm::GlobalValue &Symbol);

/// Emits a look-up of the clone of the function at \p Address, before \p Call,
/// which runs that function.
llvm::Value *lookUpClone(llvm::CallBase &Call, llvm::Value *Address);

/// Emits a constructor that registers the table of address-taken functions,
/// which a closed program (see ckpt-runtime/regions/image/closed_program.cpp)
/// otherwise adds at its first look-up. A direct call can then find an entry
/// that has another name.
void addTakenClonesAtLoad(llvm::Module &M);

/// Gives \p Object a section group of its own, which the linker can drop even
/// without -ffunction-sections and -fdata-sections.
void giveOwnGroup(llvm::GlobalObject &Object);

/// Keeps sanitizers from putting red zones around \p Variable.
void hideFromSanitizers(llvm::GlobalVariable &Variable);

} // namespace ckpt

#endif
