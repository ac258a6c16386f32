// The hooks that the `trace` effects in passes/regions/effects/ name.

#include "trace/messages.h"
#include "trace/tracer.h"

using namespace ckpt::trace;

extern "C" {

void __ckpt_trace_borrow(uint64_t address) {
  if (Turn t; t)
    t->memory.borrow(address);
}

void __ckpt_trace_borrow_whole(uint64_t address) {
  if (Turn t; t)
    t->memory.borrowWhole(address);
}

void __ckpt_trace_read(uint64_t address, uint64_t size) {
  if (Turn t; t)
    t->memory.read(address, size);
}

void __ckpt_trace_string(const char *text) {
  if (text && tracer)
    __ckpt_trace_read(addressOf(text), std::strlen(text) + 1);
}

/// A library overwrote these bytes. A negative size means that the call failed.
void __ckpt_trace_write(uint64_t address, int64_t size) {
  if (Turn t; t && size > 0)
    t->memory.store(address, size, NoLabel);
}

/// A library may overwrite any of these bytes, and reads none that matter.
void __ckpt_trace_may_write(uint64_t address, uint64_t size) {
  if (Turn t; t)
    if (const Object *object = t->memory.objectAt(address))
      t->memory.unwatch({address, std::min(size, object->end() - address)});
}

void __ckpt_trace_seed(uint64_t generator) {
  if (Turn t; t)
    t->unprotected.noteSeed(Unprotected::Generator(generator));
}

void __ckpt_trace_draw(uint64_t generator) {
  if (Turn t; t)
    t->unprotected.noteDraw(Unprotected::Generator(generator));
}

void __ckpt_trace_copy(uint64_t to, uint64_t from, uint64_t size) {
  if (Turn t; t)
    t->memory.copy(to, from, size);
}

void __ckpt_trace_escape(uint64_t address) {
  if (Turn t; t)
    t->memory.escape(address, "a library that was given its address");
}

/// A library makes two objects point to each other, so whoever can reach one
/// can reach both.
void __ckpt_trace_link(uint64_t first, uint64_t second) {
  if (Turn t; t && t->memory.isForeign(first) != t->memory.isForeign(second))
    for (uint64_t object : {first, second})
      t->memory.escape(object, "code that shares a std::map or std::list");
}

/// A library only hands \p object to \p function.
void __ckpt_trace_hand_over(uint64_t function, uint64_t object) {
  if (Turn t; t && t->code.kindOf(function) != Code::Analysed) {
    t->memory.escape(function, "a callback that was not analysed");
    t->memory.escape(object, "a callback that was not analysed");
  }
}

/// A std::thread hands its state to two of that state's virtual functions.
void __ckpt_trace_std_thread(uintptr_t **const *state) {
  constexpr int Delete = 1, Run = 2;
  for (int entry : {Delete, Run})
    __ckpt_trace_hand_over((**state)[entry], addressOf(*state));
}

/// OpenMP calls \p function with the addresses of the shared variables.
void __ckpt_trace_parallel(uint64_t function) {
  if (Turn t; t && t->code.kindOf(function) != Code::Analysed)
    giveUp("a parallel region could not be analysed");
}

/// A std::string leads to its characters, and not to the object around it.
void __ckpt_trace_std_string(uint64_t address) {
  constexpr size_t Size = 32;
  Turn t;
  if (!t || !t->memory.isPrivate({address, Size}))
    return __ckpt_trace_borrow(address);
  t->memory.read(address, Size);
  uintptr_t characters;
  std::memcpy(&characters, reinterpret_cast<void *>(address),
              sizeof characters);
  if (!Range{address, Size}.contains(characters))
    t->memory.escape(characters, "std::string");
}

/// \p address may point to a std::string or to plain characters.
void __ckpt_trace_std_string_or_text(uint64_t address) {
  __ckpt_trace_borrow(address);
  __ckpt_trace_std_string(address);
}

void __ckpt_trace_allocate(uint64_t address, uint64_t size) {
  if (Turn t; t)
    t->memory.addBlock({address, size});
}

void __ckpt_trace_allocate_into(uint64_t error, void **result, uint64_t size) {
  if (error != 0)
    return;
  __ckpt_trace_allocate(addressOf(*result), size);
  __ckpt_trace_write(addressOf(result), sizeof *result);
}

void __ckpt_trace_reallocate(uint64_t to, uint64_t from, uint64_t size) {
  if (Turn t; t)
    t->memory.moveBlock(from, {to, size});
}

void __ckpt_trace_free(uint64_t address) {
  if (Turn t; t)
    t->memory.removeBlock(address);
}

void __ckpt_trace_restore_stack(const void *stackPointer) {
  if (Turn t; t)
    trimStack(t->memory, stackPointer);
}

void __ckpt_trace_jump() {
  if (Turn t; t)
    t->memory.escapeLocals("whatever follows a longjmp");
}

void __ckpt_trace_read_errno() {
  if (Turn t; t)
    t->tape.keep(t->errors);
}

void __ckpt_trace_begin_region() {
  if (Turn t; t)
    t->memory.openRegion();
}

void __ckpt_trace_end_region(uint64_t isRolledBack) {
  if (Turn t; t)
    t->memory.closeRegion(isRolledBack);
}

void __ckpt_trace_switch_stack() { giveUp("the program switched stacks"); }

void __ckpt_trace_fork() { giveUp("the program forked"); }

void __ckpt_trace_observe_flags() { giveUp(ObservesFlags); }

/// The program reads the whole floating-point environment. It may do that only
/// to set a mode, so this is harmless before any value has a label.
void __ckpt_trace_copy_flags() {
  if (Turn t; t && t->hasLabels)
    giveUp(ObservesFlags);
}

void __ckpt_trace_abandon() {
  if (tracer)
    warn("the program is ending without calling exit, so no mask is written");
}
}
