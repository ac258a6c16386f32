#ifndef CKPT_PASSES_GPU_PRAGMA_LAUNCH_CHECK_H
#define CKPT_PASSES_GPU_PRAGMA_LAUNCH_CHECK_H

#include "clang/Lex/Preprocessor.h"

namespace ckpt {

/// Checks that the statement after a pragma is one kernel launch.
class LaunchCheck {
public:
  /// Starts watching tokens. Call this just before the pragma's expansion is
  /// read.
  void start(clang::Preprocessor &PP, clang::SourceLocation At);

private:
  enum class State { Idle, Expansion, Label, Start, Kernel, Arguments };

  /// Returns false if \p T shows that the statement is not a launch.
  bool advance(const clang::Token &T);
  void fail(clang::Preprocessor &PP);

  State Now = State::Idle;
  clang::SourceLocation Pragma;
  int Depth = 0;
  /// Whether the tokens so far may be an expression that names a kernel.
  bool NamesKernel = false;
};

} // namespace ckpt

#endif
