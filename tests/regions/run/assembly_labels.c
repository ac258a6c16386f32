// A function whose assembly has labels gets a clone with labels of its own. If
// other code may use them, the rollback says so.
// REQUIRES: x86_64
// RUN: %levels %t %cc %s
// RUN: not --crash %t exported 2>&1 | grep "ran 'exported' (.* assembly has a label"
// RUN: not --crash %t naked 2>&1 | grep "ran 'naked' (it is naked"
#include "undo.h"

static long cell;

__attribute__((noinline)) void spin(long count) {
  __asm__ volatile("loop: loop loop\n .p2align 2\n jmp .Lout; ud2; .Lout:"
                   : "+c"(count));
  cell = count + 1;
}

__attribute__((noinline)) void exported(void) {
  __asm__ volatile(".globl probe\nprobe: nop");
  cell = 1;
}

void defines(void) {
  __asm__ volatile(".macro rest\n nop\n .endm\n .equiv K, 1\n rest");
  cell = 1;
}

__attribute__((naked)) void naked(long *to) { __asm__("incq (%rdi); ret"); }

int main(int argc, char **argv) {
  CHECK_UNDONE(cell, spin(opaque(4)));
  if (argc > 1)
    CHECK_UNDONE(cell, argv[1][0] == 'e' ? exported() : naked(&cell));
}
