// The entries of abi.h for values and objects.

#include "trace/tracer.h"

using namespace ckpt::trace;

extern "C" {

void __ckpt_trace_module(void *codeBegin, void *codeEnd, uint32_t hasMain) {
  start();
  if (!tracer)
    return;
  Range section{addressOf(codeBegin),
                addressOf(codeEnd) - addressOf(codeBegin)};
  tracer->code.addImage(section, addressOf(__builtin_return_address(0)));
  tracer->hasAnalysedMain |= hasMain;
}

void __ckpt_trace_global(void *address, uint64_t size, uint32_t reach) {
  if (Tracer *t = tracer)
    t->memory.addGlobal({addressOf(address), size}, Reach(reach));
}

Label __ckpt_trace_linear(Label a, double byA, Label b, double byB, Label c,
                          double byC) {
  Tracer *t = tracer;
  return t ? t->tape.derive(Edge{a, byA}, Edge{b, byB}, Edge{c, byC}) : NoLabel;
}

Label __ckpt_trace_depend(Label a, Label b) {
  Tracer *t = tracer;
  return t ? t->tape.depend(a, b) : NoLabel;
}

Label __ckpt_trace_mix(Label a, Label b) {
  Tracer *t = tracer;
  return t ? t->tape.mix(a, b) : NoLabel;
}

void __ckpt_trace_keep(Label label) {
  if (Tracer *t = tracer; t && label)
    t->tape.keep(label);
}

void __ckpt_trace_output(Label label) {
  if (Tracer *t = tracer)
    t->tape.output(label);
}

void __ckpt_trace_errno(Label label) {
  if (Tracer *t = tracer; t && label)
    t->errors = t->tape.depend(t->errors, label);
}

// With a constant size, the loops over the cells become a few vector moves.

Label __ckpt_trace_load(void *address, uint64_t size) {
  Tracer *t = tracer;
  if (!t)
    return NoLabel;
  if (++t->loads % (1 << 22) == 0)
    showProgress();
  uintptr_t at = addressOf(address);
  return size == 8   ? t->memory.load(at, 8)
         : size == 4 ? t->memory.load(at, 4)
                     : t->memory.load(at, size);
}

void __ckpt_trace_store(void *address, uint64_t size, Label label) {
  Tracer *t = tracer;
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
  Tracer *t = tracer;
  return t ? t->memory.localCount() : 0;
}

void __ckpt_trace_local(void *address, uint64_t size) {
  Tracer *t = tracer;
  if (!t)
    return;
  // If it escaped, so would whatever stale addresses the stack had there.
  std::memset(address, 0, size);
  t->memory.addLocal({addressOf(address), size});
}

void __ckpt_trace_leave(uint64_t mark) {
  if (Tracer *t = tracer)
    t->memory.dropLocals(mark);
}
}
