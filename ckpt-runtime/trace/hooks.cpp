// The entries of abi.h for values and objects.

#include "trace/tracer.h"

#include <cerrno>

using namespace ckpt::trace;

extern "C" {

void __ckpt_trace_module(void *codeBegin, void *codeEnd, uint32_t hasMain) {
  start();
  noteThread();
  Turn t;
  if (!t)
    return;
  Range section{addressOf(codeBegin),
                addressOf(codeEnd) - addressOf(codeBegin)};
  t->code.addImage(section, addressOf(__builtin_return_address(0)));
  t->hasAnalysedMain |= hasMain;
}

void __ckpt_trace_global(void *address, uint64_t size, uint32_t reach) {
  if (Turn t; t)
    t->memory.addGlobal({addressOf(address), size}, Reach(reach));
}

void __ckpt_trace_name(void *address, const char *text) {
  if (Turn t; t)
    t->memory.name(addressOf(address), text);
}

uint32_t __ckpt_trace_depth() { return callSites.depth(); }

void __ckpt_trace_site(uint32_t depth, const char *site) {
  callSites.set(depth, site);
}

void __ckpt_trace_version(Label label) {
  if (Turn t; t)
    t->unprotected.noteVersion(label);
}

Label __ckpt_trace_linear(Label a, double byA, Label b, double byB, Label c,
                          double byC) {
  if ((a | b | c) == NoLabel)
    return NoLabel;
  Turn t;
  return t ? t->tape.derive(Edge{a, byA}, Edge{b, byB}, Edge{c, byC}) : NoLabel;
}

Label __ckpt_trace_depend(Label a, Label b) {
  if ((a | b) == NoLabel)
    return NoLabel;
  Turn t;
  return t ? t->tape.depend(a, b) : NoLabel;
}

Label __ckpt_trace_mix(Label a, Label b) {
  Turn t;
  return t ? t->tape.mix(a, b) : NoLabel;
}

void __ckpt_trace_keep(Label label) {
  if (label == NoLabel)
    return;
  if (Turn t; t)
    t->tape.keep(label);
}

void __ckpt_trace_output(Label label) {
  if (Turn t; t)
    t->tape.output(label);
}

void __ckpt_trace_errno(Label label) {
  if (Turn t; t && label)
    t->errors = t->tape.depend(t->errors, label);
}

// With a constant size, the loops over the cells become a few vector moves.

Label __ckpt_trace_load(void *address, uint64_t size) {
  Turn t;
  if (!t)
    return NoLabel;
  if (++t->loads % (1 << 22) == 0)
    showProgress();
  if (size == sizeof errno && t->errors && address == &errno)
    t->tape.keep(t->errors);
  uintptr_t at = addressOf(address);
  return size == 8   ? t->memory.load(at, 8)
         : size == 4 ? t->memory.load(at, 4)
                     : t->memory.load(at, size);
}

void __ckpt_trace_store(void *address, uint64_t size, Label label) {
  Turn t;
  if (!t)
    return;
  if (size == 8)
    t->memory.store(addressOf(address), 8, label);
  else if (size == 4)
    t->memory.store(addressOf(address), 4, label);
  else
    t->memory.store(addressOf(address), size, label);
}

uint64_t __ckpt_trace_mark() {
  Turn t;
  if (!t || !trimStack(t->memory, __builtin_frame_address(0)))
    return 0;
  return t->memory.localCount();
}

void __ckpt_trace_local(void *address, uint64_t size) {
  Turn t;
  if (!t)
    return;
  // The local is zeroed because, if it escapes, any stale address in it would
  // make another object escape too.
  std::memset(address, 0, size);
  t->memory.addLocal({addressOf(address), size});
}

void __ckpt_trace_leave(uint64_t mark) {
  if (Turn t; t)
    t->memory.dropLocals(mark);
}
}
