// Virtual functions that libstdc++.effects describes. A call reaches one by its
// address, so it needs an instrumented clone, which the compiler makes from the
// description once the address is taken.

/// The parameters matter only as far as they are passed in the same way.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CKPT_VIRTUAL(Result, symbol, ...)                                      \
  extern "C" Result symbol(__VA_ARGS__);                                       \
  [[gnu::used]] static auto *const addressOf##symbol = symbol;
// NOLINTEND(bugprone-macro-parentheses)

/// A function that writes nothing is its own clone. It is never called from
/// here, so its type does not matter.
#define CKPT_READER(symbol) CKPT_VIRTUAL(void, symbol)

CKPT_READER(_ZNKSt9exception4whatEv)
CKPT_READER(_ZNKSt9bad_alloc4whatEv)
CKPT_READER(_ZNKSt20bad_array_new_length4whatEv)
CKPT_READER(_ZNKSt8bad_cast4whatEv)
CKPT_READER(_ZNKSt13bad_exception4whatEv)
CKPT_READER(_ZNKSt17bad_function_call4whatEv)
CKPT_READER(_ZNKSt10bad_typeid4whatEv)
CKPT_READER(_ZNKSt12bad_weak_ptr4whatEv)
CKPT_READER(_ZNKSt12future_error4whatEv)
CKPT_READER(_ZNKSt11logic_error4whatEv)
CKPT_READER(_ZNKSt13runtime_error4whatEv)
CKPT_READER(_ZNKSt8ios_base7failureB5cxx114whatEv)

CKPT_READER(_ZNKSt5ctypeIcE8do_widenEc)
CKPT_READER(_ZNKSt5ctypeIcE9do_narrowEcc)
CKPT_READER(_ZNKSt5ctypeIcE10do_tolowerEc)
CKPT_READER(_ZNKSt5ctypeIcE10do_toupperEc)
CKPT_READER(_ZNKSt5ctypeIwE5do_isEtw)
CKPT_READER(_ZNKSt5ctypeIwE8do_widenEc)
CKPT_READER(_ZNKSt5ctypeIwE9do_narrowEwc)
CKPT_READER(_ZNKSt5ctypeIwE10do_tolowerEw)
CKPT_READER(_ZNKSt5ctypeIwE10do_toupperEw)
CKPT_READER(_ZNKSt5ctypeIwE10do_scan_isEtPKwS2_)
CKPT_READER(_ZNKSt5ctypeIwE11do_scan_notEtPKwS2_)

using P = void *;
CKPT_VIRTUAL(P, _ZNKSt5ctypeIcE10do_tolowerEPcPKc, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIcE10do_toupperEPcPKc, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIwE10do_tolowerEPwPKw, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIwE10do_toupperEPwPKw, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIcE8do_widenEPKcS2_Pc, P, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIwE8do_widenEPKcS2_Pw, P, P, P, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIcE9do_narrowEPKcS2_cPc, P, P, P, char, P)
CKPT_VIRTUAL(P, _ZNKSt5ctypeIwE9do_narrowEPKwS2_cPc, P, P, P, char, P)

// The buffers of the standard streams, when synchronised with stdio and not.
#define CKPT_OUTPUT(prefix, text, character)                                   \
  CKPT_VIRTUAL(long, prefix##6xsputnE##text##l, P, P, long)                    \
  CKPT_VIRTUAL(int, prefix##8overflowE##character, P, int)                     \
  CKPT_VIRTUAL(int, prefix##4syncEv, P)
CKPT_OUTPUT(_ZN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEE, PKc, i)
CKPT_OUTPUT(_ZN9__gnu_cxx18stdio_sync_filebufIwSt11char_traitsIwEE, PKw, j)
CKPT_OUTPUT(_ZNSt13basic_filebufIcSt11char_traitsIcEE, PKc, i)
CKPT_OUTPUT(_ZNSt13basic_filebufIwSt11char_traitsIwEE, PKw, j)

// Input through a file buffer. A position is passed and returned as two words.
struct Position {
  long offset, state;
};
CKPT_VIRTUAL(int, _ZNSt13basic_filebufIcSt11char_traitsIcEE9underflowEv, P)
CKPT_VIRTUAL(long, _ZNSt13basic_filebufIcSt11char_traitsIcEE9showmanycEv, P)
CKPT_VIRTUAL(int, _ZNSt13basic_filebufIcSt11char_traitsIcEE9pbackfailEi, P, int)
CKPT_VIRTUAL(long, _ZNSt13basic_filebufIcSt11char_traitsIcEE6xsgetnEPcl, P, P,
             long)
CKPT_VIRTUAL(
    Position,
    _ZNSt13basic_filebufIcSt11char_traitsIcEE7seekoffElSt12_Ios_SeekdirSt13_Ios_Openmode,
    P, long, int, int)
CKPT_VIRTUAL(
    Position,
    _ZNSt13basic_filebufIcSt11char_traitsIcEE7seekposESt4fposI11__mbstate_tESt13_Ios_Openmode,
    P, Position, int)
