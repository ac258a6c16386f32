/* Checkpoint regions for C11 and C++17.
 *
 *   start_ckpt();
 *   ...                  any writes, in this function or the ones it calls
 *   try_commit(ok);      keeps them if ok, and undoes them if not
 *
 * Build with ckpt-cc or ckpt-c++. docs/regions.md is the manual. */
#ifndef CKPT_CKPT_H
#define CKPT_CKPT_H

#include <ckpt/detail/markers.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* void start_ckpt(void): opens a region. Regions nest. */
#define start_ckpt() __ckpt_start_marker(__func__, __FILE__, __LINE__)

/* bool try_commit(bool ok): closes the innermost region, undoes its writes
 * unless `ok`, and returns `ok`. try_commit() always commits, and
 * try_commit(actual, predicted) commits when the two are equal. */
#define try_commit(...)                                                        \
  __ckpt_commit_marker(__CKPT_VERDICT(__VA_ARGS__), __FILE__, __LINE__,        \
                       __func__)

/* Other spellings of the same two markers. */
#define start_instrument() start_ckpt()
#define stop_instrument(...) try_commit(__VA_ARGS__)

/* On a variable's definition: no rollback changes this variable. */
#define CKPT_PRESERVE __CKPT_ANNOTATE("ckpt.preserve")

/* On a function: no rollback undoes what it and its callees do. */
#define CKPT_UNTRACKED __CKPT_ANNOTATE("ckpt.untracked")

#ifdef __cplusplus
extern "C" {
#endif

/* Backs up `size` bytes at `addr` for the open region, before an untracked
 * function writes them. Does nothing outside a region. */
void bkp_memory(const void *addr, size_t size) __CKPT_NOEXCEPT;

/* No rollback or undo changes these `size` bytes, or frees a block that holds
 * any of them, until ckpt_unpreserve is given the same address. Neither call is
 * itself undone. */
void ckpt_preserve(const void *address, size_t size) __CKPT_NOEXCEPT;
void ckpt_unpreserve(const void *address) __CKPT_NOEXCEPT;

/* Returns false once the innermost region has run unknown code, after which its
 * rollback would abort. */
bool ckpt_can_roll_back(void) __CKPT_NOEXCEPT;

/* Names an open region to other threads. Its members are private. */
typedef struct ckpt_region {
  void *team;
  unsigned long serial;
} ckpt_region;

/* Lets other threads work in the innermost region, or in none if none is open.
 */
ckpt_region ckpt_share_region(void) __CKPT_NOEXCEPT;

/* Calls work(argument) on this thread as part of `region`, which must not have
 * ended. Its try_commit waits for the calls that have begun. */
void ckpt_run_in(ckpt_region region, void (*work)(void *), void *argument);

typedef void (*ckpt_hook)(void *argument);

/* Calls hook(argument) when the outermost region commits, or at once outside a
 * region. Hooks run in the order given, and are not tracked. */
void ckpt_on_commit(ckpt_hook hook, void *argument) __CKPT_NOEXCEPT;

/* Calls hook(argument) if this point is rolled back, once memory is restored.
 * Hooks run in reverse order, each before the blocks allocated ahead of it are
 * freed. Does nothing outside a region. */
void ckpt_on_rollback(ckpt_hook hook, void *argument) __CKPT_NOEXCEPT;

/* These format the text now, and write it when the outermost region commits. */
int ckpt_printf(const char *format, ...) __CKPT_NOEXCEPT
    __attribute__((format(printf, 1, 2)));
int ckpt_fprintf(FILE *stream, const char *format, ...) __CKPT_NOEXCEPT
    __attribute__((format(printf, 2, 3)));

/* A failure handler is told why the program cannot go on, for instance because
 * a rollback would not be exact. The program aborts if the handler returns. */
typedef void (*ckpt_failure_handler)(const char *message);

/* Sets the handler for all threads and returns the previous one. A null handler
 * stands for the default, which prints the message to stderr. */
ckpt_failure_handler
ckpt_set_failure_handler(ckpt_failure_handler handler) __CKPT_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
