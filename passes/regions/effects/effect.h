// What a function that ckpt did not compile does: the writes that a region must
// undo, and the data flow that the tracer must follow. parser.cpp has the
// grammar of the text form.
#ifndef CKPT_PASSES_REGIONS_EFFECTS_EFFECT_H
#define CKPT_PASSES_REGIONS_EFFECTS_EFFECT_H

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace ckpt {

/// A value that is computed from the arguments of a call.
struct Expression {
  enum Kind : uint8_t {
    Constant,
    Argument,
    Arguments, ///< All arguments from this one on, for a variadic function.
    Result,
    Text,
    Symbol,   ///< The address of a function.
    Variable, ///< The address of a global variable.
    Call,
    Add,
    Subtract,
    Multiply,
    Min,
    Max,
    Equal,
    Select,  ///< (condition, value, other value)
    Pointee, ///< The int that its operand points to.
    /// One operand for each choice in the first braces of the entry's names.
    /// Only the parser sees these.
    Choice,
  };

  Kind TheKind;
  uint64_t Number = 0; ///< A constant's value, or an argument's index.
  std::string Name = {};
  std::vector<Expression> Operands = {};

  /// Whether this expression or any part of it is of the kind \p Wanted.
  bool contains(Kind Wanted) const {
    return TheKind == Wanted ||
           std::any_of(Operands.begin(), Operands.end(),
                       [=](const Expression &E) { return E.contains(Wanted); });
  }
};

/// One thing that a region must do about a call. Parentheses list the operands.
struct Effect {
  enum Kind : uint8_t {
    None,     ///< Writes nothing that a rollback should undo.
    Errno,    ///< May set errno.
    Write,    ///< (address, size[, count, stride])
    Allocate, ///< (size, function that frees the result[, its second argument])
    Defer,    ///< Waits for the outermost commit, and returns zero.
    Release,  ///< Frees its first argument: deferred, unless the block is new.
    Callback, ///< (argument that is a function to be called back)
    Before,   ///< (call, or function that gets the same arguments)
    After,    ///< (call, or function that gets the result and the arguments)
    Argument, ///< (argument, value that is passed in its place)
    Replace,  ///< (function or call that is used instead)
    Require,  ///< (condition without which a rollback aborts, message)
    Startup,  ///< (function that is called when the calling module is loaded)
    Numeric,  ///< Does not describe a function that takes a pointer.
  };

  Kind TheKind;
  std::vector<Expression> Operands;
};

using Effects = std::vector<Effect>;

/// What a function does with the values that it is given. A built-in entry says
/// so with a last effect, `trace` or `trace(ITEM, ...)`. To the tracer, a
/// function without one may output all that it can reach, then or later.
///
/// Three items describe a function that only computes a result:
///
///   math(F)        ckpt-runtime/trace/math.cpp has its derivative as F.
///   multiply_add   It computes x * y + z.
///   pure           Its derivative is not known.
///
/// The arguments of any other function count as output. So does the memory from
/// each pointer to the end of its object, unless a hook is given that pointer.
/// The function must store no pointer, and follow none that it finds, unless a
/// hook says so. The hook F is the runtime's function __ckpt_trace_F, and its
/// operands are products of numbers, arguments and $result.
///
///   F(X, ...)      Calls the hook F before the function.
///   after(F(...))  Calls the hook F after the function.
///   others(F)      Calls F on each pointer that no other hook is given.
///   none           The function does not read through those pointers.
///   partial        Apart from the hooks before it, the function is unknown.
///
/// Four items take their operands from the entry's effect on a region:
///
///   write          The function overwrites all the bytes of its `write`.
///   copy_from(X)   It fills those bytes with a copy of the ones at X.
///   allocate       Its result is a new block, of the size that `allocate` has.
///   release        It frees its first argument.
struct TraceEffects {
  enum Kind : uint8_t { Hooks, Math, MultiplyAdd, Pure };

  Kind TheKind = Hooks;
  std::string Derivative;
  bool IsPartial = false;
  /// Each of these is a call of a hook.
  std::vector<Expression> Before, After;
  /// The hook for each pointer that no other hook is given, or empty for none.
  std::string OnOtherPointers = "borrow";
};

} // namespace ckpt

#endif
