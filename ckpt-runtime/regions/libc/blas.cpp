// What blas.effects cannot say alone.

#include "regions/abi.h"

extern "C" {

/// Returns the letter of a Fortran option, in upper case.
size_t __ckpt_letter(const char *option) { return *option & ~0x20; }

/// Backs up a triangle of a square matrix, whose lines start \p stride elements
/// apart. It has the start of each line if \p linesGrow, and otherwise the end.
void __ckpt_backup_triangle(const char *matrix, int64_t elementSize,
                            int64_t order, int64_t stride, int64_t linesGrow) {
  for (int64_t line = 0; line < order && order <= stride; ++line)
    __ckpt_backup(matrix +
                      (line * stride + (linesGrow ? 0 : line)) * elementSize,
                  (linesGrow ? line + 1 : order - line) * elementSize);
}
}
