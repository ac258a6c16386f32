// The grammar of `#pragma redundant`. Expressions stay as tokens, for Clang to
// parse where the launch is.
#ifndef CKPT_PASSES_GPU_PRAGMA_CLAUSES_H
#define CKPT_PASSES_GPU_PRAGMA_CLAUSES_H

#include "clang/Lex/Preprocessor.h"

namespace ckpt {

using Tokens = llvm::ArrayRef<clang::Token>;

/// `Base`, or `Base[First:Count]`, where First may be empty.
struct ListItem {
  bool IsOut = false;
  Tokens Base, First, Count;
};

/// The tokens of each clause. A clause that was not given has none.
struct Clauses {
  llvm::SmallVector<ListItem> Items;
  Tokens Mode, Retries, Tolerance, Sample;
};

/// \p Line ends with the end-of-directive token. Reports the first error.
std::optional<Clauses> parseClauses(clang::Preprocessor &PP, Tokens Line);

void reportPragmaError(clang::Preprocessor &PP, clang::SourceLocation At,
                       const llvm::Twine &Message);

inline bool opensBracket(const clang::Token &T) {
  using namespace clang::tok;
  return T.isOneOf(l_paren, l_square, l_brace);
}

inline bool closesBracket(const clang::Token &T) {
  using namespace clang::tok;
  return T.isOneOf(r_paren, r_square, r_brace);
}

} // namespace ckpt

#endif
