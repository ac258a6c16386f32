// A program that was not built with ckpt can load a library that was, although
// another library has taken most of glibc's room for static TLS.
// RUN: clang -DOTHER -fPIC -shared %s -o %t.other.so
// RUN: %cc -O2 -DLIBRARY -fPIC -shared %s -o %t.so
// RUN: clang -I%support %s -o %t && %t %t.other.so %t.so

#if defined(OTHER)

__thread char room[1024] __attribute__((tls_model("initial-exec")));
char *take_room(void) { return room; }

#elif defined(LIBRARY)

#include "undo.h"

void bump_and_undo(int *counter) { CHECK_UNDONE(*counter, ++*counter); }

#else

#include "check.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
  CHECK(argc == 3 && dlopen(argv[1], RTLD_NOW));
  void *library = dlopen(argv[2], RTLD_NOW);
  CHECK(library);
  int counter = 4;
  ((void (*)(int *))dlsym(library, "bump_and_undo"))(&counter);
  CHECK(counter == 4);
}

#endif
