// The effects that passes/trace/library.calls gives to library functions.

#include "trace/messages.h"
#include "trace/tracer.h"

using namespace ckpt::trace;

extern "C" {

void __ckpt_trace_borrow(uint64_t address) {
  if (Tracer *t = tracer)
    t->memory.borrow(address);
}

void __ckpt_trace_read(uint64_t address, uint64_t size) {
  if (Tracer *t = tracer)
    t->memory.read(address, size);
}

void __ckpt_trace_string(const char *text) {
  if (text && tracer)
    __ckpt_trace_read(addressOf(text), std::strlen(text) + 1);
}

/// A negative size is a call's failure.
void __ckpt_trace_write(uint64_t address, int64_t size) {
  if (Tracer *t = tracer; t && size > 0)
    t->memory.store(address, size, NoLabel);
}

void __ckpt_trace_copy(uint64_t to, uint64_t from, uint64_t size) {
  if (Tracer *t = tracer)
    t->memory.copy(to, from, size);
}

void __ckpt_trace_escape(uint64_t address) {
  if (Tracer *t = tracer)
    t->memory.escape(address, "a function that a library calls back");
}

/// The C library only hands \p object back to \p function.
void __ckpt_trace_destructor(uint64_t function, uint64_t object) {
  if (Tracer *t = tracer; t && t->code.kindOf(function) != Code::Analysed) {
    t->memory.escape(function, "a destructor that was not analysed");
    t->memory.escape(object, "a destructor that was not analysed");
  }
}

void __ckpt_trace_allocate(uint64_t address, uint64_t size) {
  if (Tracer *t = tracer)
    t->memory.addBlock({address, size});
}

void __ckpt_trace_allocate_into(uint64_t error, void **result, uint64_t size) {
  if (error != 0)
    return;
  __ckpt_trace_allocate(addressOf(*result), size);
  __ckpt_trace_write(addressOf(result), sizeof *result);
}

void __ckpt_trace_reallocate(uint64_t to, uint64_t from, uint64_t size) {
  if (Tracer *t = tracer)
    t->memory.moveBlock(from, {to, size});
}

void __ckpt_trace_free(uint64_t address) {
  if (Tracer *t = tracer)
    t->memory.removeBlock(address);
}

void __ckpt_trace_restore_stack(uint64_t stackPointer) {
  if (Tracer *t = tracer)
    t->memory.dropLocalsBelow(stackPointer);
}

void __ckpt_trace_jump() {
  if (Tracer *t = tracer)
    t->memory.escapeLocals("whatever follows a longjmp");
}

void __ckpt_trace_read_errno() {
  if (Tracer *t = tracer)
    t->tape.keep(t->errors);
}

void __ckpt_trace_begin_region() {
  if (Tracer *t = tracer)
    t->memory.openRegion();
}

void __ckpt_trace_end_region(uint64_t isRolledBack) {
  if (Tracer *t = tracer)
    t->memory.closeRegion(isRolledBack);
}

void __ckpt_trace_switch_stack() { giveUp("the program switched stacks"); }

void __ckpt_trace_fork() { giveUp("the program forked"); }

void __ckpt_trace_observe_flags() {
  giveUp("the program tests or traps floating-point exceptions");
}

void __ckpt_trace_abandon() {
  if (tracer)
    warn("the program is ending without calling exit, so no mask is written");
}
}
