// What a function that ckpt did not compile does to memory. docs/effects.md
// describes the text form.
#ifndef CKPT_PASSES_EFFECTS_EFFECT_H
#define CKPT_PASSES_EFFECTS_EFFECT_H

#include <cstdint>
#include <string>
#include <vector>

namespace ckpt {

/// A value that is computed from the arguments of a call.
struct Expression {
  enum Kind : uint8_t {
    Constant,
    Argument,
    Symbol, ///< The address of a function.
    Call,
    Add,
    Subtract,
    Multiply,
    Min,
    Max,
  };

  Kind TheKind;
  uint64_t Number = 0; ///< Of a constant or an argument.
  std::string Name = {};
  std::vector<Expression> Operands = {};
};

struct Effect {
  enum Kind : uint8_t {
    None,     ///< Writes nothing that a rollback should undo.
    Errno,    ///< May set errno.
    Write,    ///< (address, size)
    Allocate, ///< (size, function that frees the result[, its second argument])
    Defer,    ///< Waits for the outermost commit, and returns zero.
    Callback, ///< (argument that is a function to be called back)
    Before,   ///< (function that is called first, with the same arguments)
    After,    ///< (function that is called next, with the result and the
              ///< arguments)
    Argument, ///< (argument, value that is passed in its place)
    Replace,  ///< (function that is called instead)
  };

  Kind TheKind;
  std::vector<Expression> Operands;
};

using Effects = std::vector<Effect>;

} // namespace ckpt

#endif
