// The syntax of PTX, as far as inline assembly uses it.
#ifndef CKPT_PASSES_GPU_PTX_SYNTAX_H
#define CKPT_PASSES_GPU_PTX_SYNTAX_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace ckpt::ptx {

struct Operand {
  enum KindType {
    /// A register, a number, a label, or `_`. It is in `Text`.
    Word,
    /// `{a, b}`.
    Vector,
    /// `[a + offset]`, or `[texture, {x, y}]`. The offset is in `Text`.
    Address,
    /// `a|p`.
    Pair
  };

  KindType Kind = Word;
  llvm::StringRef Text;
  /// Whether `!` stands before a predicate, or `-` before a number or offset.
  bool IsNegated = false;
  std::vector<Operand> Parts;
};

struct Statement {
  enum KindType { Instruction, Registers, Label, OpenScope, CloseScope };

  KindType Kind = Instruction;
  /// An opcode such as "ld", or a label.
  llvm::StringRef Name;
  /// What follows the opcode or `.reg`, without the dots.
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
  /// The predicate in `@p`.
  std::optional<Operand> Guard;
  /// For `.reg`, the names. `r<4>` has the count as its one part.
  std::vector<Operand> Operands;
};

/// Returns nothing if \p Text has a syntax that is not known here. The result
/// refers to \p Text.
std::optional<std::vector<Statement>> parse(llvm::StringRef Text);

} // namespace ckpt::ptx

#endif
