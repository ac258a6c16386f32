// A libstdc++ that is newer than any that ckpt has been checked against is
// refused. A library with the next version of its symbols stands for one.
// RUN: echo 'GLIBCXX_3.4.37 {};' > %t.map
// RUN: %cc -fuse-ld=bfd -shared -Wl,--version-script=%t.map -x c /dev/null -o %t.so
// RUN: %cxx -O2 %s -o %t && %t
// RUN: %cxx -O2 %s -Wl,--no-as-needed %t.so -o %t
// RUN: not --crash %t 2>&1 | grep "the one that is loaded has GLIBCXX_3.4.37"
// RUN: not %cxx -DNEWER -fsyntax-only %s 2>&1 | grep "libstdc++ up to GCC 16"
#include <list>

#ifdef NEWER
#undef _GLIBCXX_RELEASE
#define _GLIBCXX_RELEASE 17
#endif

#include <ckpt/ckpt.h>

int main() {
  std::list<int> items;
  start_ckpt();
  items.push_back(1);
  try_commit(false);
  return !items.empty();
}
