// What network file systems answer. The program defines the calls itself.
//
// RUN: %plain %s %lib/libckpt.a -o %t && rm -rf %t.store
// RUN: for quirk in none no-locks no-directory-sync leases passing-eio short-writes; do \
// RUN:   timeout 60 %t %t.store $quirk 2>&1 || exit; done | FileCheck %s --match-full-lines
// CHECK:      none: restored 0
// CHECK-NEXT: ckpt: warning: the file system of {{.*}} has no locks, {{.*}}
// CHECK-NEXT: no-locks: restored 1
// CHECK-NEXT: no-directory-sync: restored 2
// CHECK-NEXT: leases: restored 3
// CHECK-NEXT: passing-eio: restored 4
// CHECK-NEXT: short-writes: restored 5
//
// RUN: not timeout 60 %t %t.store empty-writes 2>&1 | grep 'takes no bytes'
// RUN: %t %t.store none | grep 'restored 6'

#define _GNU_SOURCE
#include <ckpt/restart.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *quirk = "";

static int has(const char *name) { return strcmp(quirk, name) == 0; }

static int fail(int cause) {
  errno = cause;
  return -1;
}

int fcntl(int file, int command, ...) {
  if (has("no-locks"))
    return fail(ENOSYS);
  va_list rest;
  va_start(rest, command);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  return syscall(SYS_fcntl, file, command, argument);
}

int fsync(int file) {
  struct stat facts;
  if (has("no-directory-sync") && !fstat(file, &facts) &&
      S_ISDIR(facts.st_mode))
    return fail(EINVAL);
  return syscall(SYS_fsync, file);
}

int openat(int directory, const char *path, int flags, ...) {
  if (has("leases") && flags & O_NONBLOCK)
    return fail(EWOULDBLOCK);
  return syscall(SYS_openat, directory, path, flags, 0666);
}

ssize_t pread(int file, void *data, size_t size, off_t offset) {
  static int calls;
  if (has("passing-eio") && ++calls % 3 != 0)
    return fail(EIO);
  return syscall(SYS_pread64, file, data, size, offset);
}

ssize_t pwritev(int file, const struct iovec *pieces, int count, off_t offset) {
  if (has("empty-writes"))
    return 0;
  if (has("short-writes") && pieces->iov_len > 37)
    return pwrite(file, pieces->iov_base, 37, offset);
  return syscall(SYS_pwritev, file, pieces, count, offset, 0);
}

int main(int argc, char **argv) {
  static int64_t data[1000], version;
  quirk = argv[argc - 1];
  ckpt_store *store = ckpt_open(argv[1]);
  if (!store || ckpt_protect(store, "data", data, 1000, CKPT_INT64) ||
      ckpt_restore(store, &version) < 0)
    errx(1, "%s", ckpt_last_error());
  printf("%s: restored %d\n", quirk, (int)data[999]++);
  if (ckpt_save(store, version + 1))
    errx(1, "%s", ckpt_last_error());
  return ckpt_close(store);
}
