// With --gc-sections, a program keeps all that its libraries' regions need.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: %cc -O2 -fPIC -shared -DLIBRARY %s -o libregion.so
// RUN: %cc -O2 -ffunction-sections -c %s -o linked.o
// RUN: %cc -O2 -ffunction-sections -DLOADS -c %s -o loads.o
// RUN: %cc -Wl,--gc-sections linked.o ./libregion.so && ./a.out
// RUN: %cc -Wl,--gc-sections linked.o -L. -lregion -Wl,-rpath,. && ./a.out
// RUN: %cc -Wl,--gc-sections loads.o && ./a.out
// RUN: llvm-ar rc libloads.a loads.o
// RUN: %cc -Wl,--gc-sections -L . -lloads && ./a.out
//
// A region in a library that the driver cannot foresee is refused, and -rdynamic cures it.
// RUN: %cc -O2 -Wl,--gc-sections %S/Inputs/empty.c
// RUN: not --crash env LD_PRELOAD=./libregion.so ./a.out 2>&1 | FileCheck %s
// RUN: %cc -O2 -Wl,--gc-sections -rdynamic %S/Inputs/empty.c
// RUN: env LD_PRELOAD=./libregion.so ./a.out
// CHECK: link the program again with -rdynamic
#include "undo.h"

void try_step(void (*step)(int *));

#ifdef LIBRARY

void try_step(void (*step)(int *)) {
  static int cell;
  CHECK_UNDONE(cell, step(&cell));
}

static void own_step(int *where) { --*where; }
__attribute__((destructor)) static void at_unload(void) { try_step(own_step); }

#else

#include <dlfcn.h>

static void step(int *where) { ++*where; }

int main(void) {
#ifdef LOADS
  void *library = dlopen("./libregion.so", RTLD_NOW);
  CHECK(library);
  void (*try_step)(void (*)(int *)) = dlsym(library, "try_step");
#endif
  try_step(step);
}

#endif
