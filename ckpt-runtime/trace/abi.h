// What code that was built with --ckpt-analyze calls. Compiled objects depend
// on this, so it may gain entries but never change one. The hooks that the
// `trace` effects in passes/regions/effects/ name are part of it too.
#ifndef CKPT_RUNTIME_TRACE_ABI_H
#define CKPT_RUNTIME_TRACE_ABI_H

#include <cstdint>

namespace ckpt::trace {

/// Names a value that was computed from saved elements. Any other has label 0.
using Label = uint32_t;

/// This section holds the analysed functions of an image, and no others.
constexpr const char *CodeSection = "ckpt_analysed";

/// How code that was not analysed can get at a global.
enum Reach : uint32_t {
  ByPointer = 0, ///< It must be given the address.
  ByName = 1,    ///< Other objects can link to it.
  Always = 2,    ///< It must be assumed to have the address already.
};

} // namespace ckpt::trace

extern "C" {
#define CKPT_LABEL ckpt::trace::Label

/// Each translation unit announces its image's code, and then its globals.
void __ckpt_trace_module(void *codeBegin, void *codeEnd, uint32_t hasMain);
void __ckpt_trace_global(void *address, uint64_t size, uint32_t reach);
/// Says what the user calls the global or local that was just announced.
void __ckpt_trace_name(void *address, const char *text);
/// A unit also announces each function that it calls by a library's name.
void __ckpt_trace_described(void *function, const char *name);
/// Returns \p function if it is the program's own, and null if the library's.
void *__ckpt_trace_override(void *function);

/// Labels a value whose partial derivatives by three others are given.
CKPT_LABEL __ckpt_trace_linear(CKPT_LABEL a, double byA, CKPT_LABEL b,
                               double byB, CKPT_LABEL c, double byC);
/// Labels a value that depends on two others, with derivatives of zero.
CKPT_LABEL __ckpt_trace_depend(CKPT_LABEL a, CKPT_LABEL b);
/// Labels a value that depends on two others, with unknown derivatives.
CKPT_LABEL __ckpt_trace_mix(CKPT_LABEL a, CKPT_LABEL b);

/// The value decides a branch, an address or a trap.
void __ckpt_trace_keep(CKPT_LABEL label);
/// The value is part of the program's output.
void __ckpt_trace_output(CKPT_LABEL label);
/// The value may have decided `errno`.
void __ckpt_trace_errno(CKPT_LABEL label);

/// The value is about to number a save.
void __ckpt_trace_version(CKPT_LABEL label);

/// A function that may allocate asks for its depth among such calls. It gives
/// the place in the source of each call that it makes, and null as it returns.
uint32_t __ckpt_trace_depth();
void __ckpt_trace_site(uint32_t depth, const char *site);

/// These are called after the access itself.
CKPT_LABEL __ckpt_trace_load(void *address, uint64_t size);
void __ckpt_trace_store(void *address, uint64_t size, CKPT_LABEL label);

/// No other thread is traced between these, which enclose an atomic access.
void __ckpt_trace_lock();
void __ckpt_trace_unlock();

/// Locals form a stack: __ckpt_trace_leave ends those added since its mark.
uint64_t __ckpt_trace_mark();
void __ckpt_trace_local(void *address, uint64_t size);
void __ckpt_trace_leave(uint64_t mark);

/// Each side of a call learns whether the other is analysed. A null \p callee
/// is known to be. \p self may be null unless it could handle a signal.
uint32_t __ckpt_trace_call(void *callee, const char *name);
uint32_t __ckpt_trace_enter(void *self);
/// Hands over one scalar of the arguments or of the result. \p bits are its
/// value if that may be an address.
void __ckpt_trace_pass(uint32_t isAnalysed, uint32_t slot, CKPT_LABEL label,
                       uint64_t bits);
CKPT_LABEL __ckpt_trace_take(uint32_t isAnalysed, uint32_t slot);
/// Adds a local that is a copy of what the argument in \p slot points to.
void __ckpt_trace_take_object(uint32_t isAnalysed, uint32_t slot, void *copy,
                              uint64_t size);
/// Inline assembly is about to run.
void __ckpt_trace_assembly();

#undef CKPT_LABEL
}

#endif
