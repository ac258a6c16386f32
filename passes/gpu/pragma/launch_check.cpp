// A pragma handler cannot safely read past its own line, so this watches the
// tokens as the parser takes them: the expansion up to its `default:`, an
// expression that names a kernel, `<<<`, and no second launch before the `;`.
// A call such as cudaLaunchKernel may stand anywhere in its statement, so that
// a macro can check its result. That also covers templates that are never
// instantiated.

#include "launch_check.h"

#include "clauses.h"

using namespace clang;

namespace ckpt {

void LaunchCheck::start(Preprocessor &PP, SourceLocation At) {
  if (Now != State::Idle)
    fail(PP);
  Now = State::Expansion;
  Pragma = At;
  Depth = 0;
  PP.setTokenWatcher([this, &PP](const Token &T) {
    if (!advance(T))
      fail(PP);
  });
}

static bool isLaunchFunction(const Token &T) {
  StringRef Name =
      T.is(tok::identifier) ? T.getIdentifierInfo()->getName() : "";
  return Name.starts_with("cudaLaunchKernel") ||
         Name.starts_with("cudaLaunchCooperativeKernel");
}

bool LaunchCheck::advance(const Token &T) {
  if (Now == State::Idle)
    return true;
  Depth += opensBracket(T) - closesBracket(T);
  if (Depth < 0 || T.is(tok::eof))
    return false;

  bool EndsStatement = Depth == 0 && T.isOneOf(tok::semi, tok::r_brace);
  switch (Now) {
  case State::Idle:
  case State::Expansion:
    if (Depth == 0 && T.is(tok::kw_default))
      Now = State::Label;
    return true;
  case State::Label:
    Now = State::Start;
    return true;
  case State::Start:
    Now = State::Kernel;
    NamesKernel =
        T.isOneOf(tok::identifier, tok::coloncolon, tok::l_paren, tok::star,
                  tok::kw_this, tok::kw_static_cast, tok::kw_reinterpret_cast);
    [[fallthrough]];
  case State::Kernel:
    NamesKernel &= !T.isOneOf(tok::semi, tok::equal);
    if (T.is(tok::lesslessless) || isLaunchFunction(T))
      Now = State::Arguments;
    return T.is(tok::lesslessless) ? NamesKernel : !EndsStatement;
  case State::Arguments:
    if (EndsStatement)
      Now = State::Idle;
    return T.isNot(tok::lesslessless) && !isLaunchFunction(T);
  }
  llvm_unreachable("unknown state");
}

void LaunchCheck::fail(Preprocessor &PP) {
  Now = State::Idle;
  reportPragmaError(
      PP, Pragma,
      "the next statement must be one kernel launch, as in "
      "'kernel<<<grid, block>>>(...);' or 'cudaLaunchKernel(...);'");
}

} // namespace ckpt
