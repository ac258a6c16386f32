// Each driver compiles this file with a Clang of its own.

#include "clang_plan.h"

const char *const ckpt::driver::Clang = CKPT_CLANG;
