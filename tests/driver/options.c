// RUN: ckpt-cc --help | FileCheck %s -check-prefix=HELP
// HELP: usage: ckpt-cc
// RUN: ckpt-c++ --version | FileCheck %s -check-prefix=VERSION
// VERSION-NOT: ckpt-c++
// VERSION: clang version
// VERSION: ckpt-c++ {{[0-9.]+}}
//
// RUN: not ckpt-cc --ckpt-passes=hoist,fast %s 2>&1 | FileCheck %s -check-prefix=PASS
// PASS: ckpt-cc: error: unknown optimisation 'fast' in --ckpt-passes
// RUN: not ckpt-cc --ckpt-typo %s 2>&1 | FileCheck %s -check-prefix=OPTION
// OPTION: ckpt-cc: error: unknown option '--ckpt-typo'
// RUN: not ckpt-cc --ckpt-gpu host %s 2>&1 | FileCheck %s -check-prefix=VALUE
// VALUE: ckpt-cc: error: '--ckpt-gpu' needs a value, after '='
// RUN: not ckpt-cc 2>&1 | FileCheck %s -check-prefix=NOTHING
// NOTHING: no input files
//
// The verifier is refused beside another allocator, and only there.
// RUN: echo -static > %t.static
// RUN: for option in --static -static-pie -fsanitize=bounds,address @%t.static; do \
// RUN:   not ckpt-cc --ckpt-verify $option %s -o %t 2>&1 | grep "watches the allocator" || exit; done
// RUN: ckpt-cc --ckpt-verify -fsanitize=bounds,null -fsanitize-trap=all %s -o %t && %t
//
// Only the passes that were asked for run.
// RUN: ckpt-cc -O2 --ckpt-passes=ckpt-inline -Rpass=ckpt -c %s -o %t.o 2>&1 | FileCheck %s -check-prefix=ONE --implicit-check-not=ckpt-hoist
// ONE: [-Rpass=ckpt-inline]
// RUN: ckpt-cc -O2 --ckpt-passes=none -Rpass=ckpt -c %s -o %t.o 2>&1 | count 0
//
// Every kind of job that a build system gives a compiler passes in silence.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: echo 'int f(void);' > h.h && echo '.text' > a.s && echo '-c "%s" -o "a b.o"' > args
// RUN: for job in "-E %s -o out" "-S %s" "-MM %s -MF out" "-fsyntax-only %s" "h.h" "-x c-header %s -o out" \
// RUN:   "-c a.s" @args "-save-temps %s" "-o out -- %s" "-r options.o -o out" "-x c %s"; do \
// RUN:   ckpt-cc -Werror $job 2>&1 | count 0 || exit; done
// RUN: ckpt-cc -v 2>/dev/null && ckpt-cc "a b.o" && ./a.out
//
// A changed table or plan makes a build system compile again.
// RUN: touch my.effects && ckpt-cc --ckpt-effects=my.effects --ckpt-plan=plan.json -MM %s | FileCheck %s -check-prefix=DEPENDS
// DEPENDS: options.o: my.effects plan.json
//
// The profiler's calls write nothing that a rollback has to undo.
// RUN: ckpt-cc -O2 -fprofile-generate -I%support %S/../regions/run/writes.c -o %t && %t
//
// A C program does not need the C++ library, and gets no debug information that it did not ask for.
// RUN: llvm-readelf -d a.out | not grep libstdc++
// RUN: llvm-readelf -S "a b.o" | not grep debug
#include <ckpt/ckpt.h>

int cells[100];

int main(int argc, char **argv) {
  start_ckpt();
  for (int i = 0; i < 50 * argc; i++)
    cells[i] = i;
  try_commit(!argv);
  return cells[1];
}
