/* Histories for C11 and C++17: undo and redo of any code, at any later time.
 *
 *   ckpt_history *history = ckpt_history_create();
 *   ckpt_record(history, edit, document);
 *   ckpt_undo(history, 1);
 *   ckpt_redo(history, 1);
 *
 * One thread at a time may use a history, and only outside regions and steps.
 * docs/histories.md is the manual. */
#ifndef CKPT_HISTORY_H
#define CKPT_HISTORY_H

#include <ckpt/ckpt.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ckpt_history ckpt_history;

/* Returns null if there is no memory. */
ckpt_history *ckpt_history_create(void) __CKPT_NOEXCEPT;
/* Discards the undone steps and forgets the others, so that the program's
 * memory stays as it now is. A null history is ignored. */
void ckpt_history_destroy(ckpt_history *history) __CKPT_NOEXCEPT;

/* Runs step(argument) in a region. If that returns true, it becomes the newest
 * step, and the undone steps are discarded. If it returns false or throws, it
 * is rolled back and the history is as before. Returns what the step did. */
bool ckpt_record(ckpt_history *history, bool (*step)(void *), void *argument);

/* Each of these does up to `steps` steps, and returns how many it did. Redo
 * runs no code of the program, and stops before a step that had a rollback
 * hook. */
size_t ckpt_undo(ckpt_history *history, size_t steps) __CKPT_NOEXCEPT;
size_t ckpt_redo(ckpt_history *history, size_t steps) __CKPT_NOEXCEPT;
/* Makes the oldest steps final, and runs their frees and commit hooks. */
size_t ckpt_forget(ckpt_history *history, size_t steps) __CKPT_NOEXCEPT;

/* Promises that an object on a stack outlives the history. A step that changes
 * any other variable of its callers aborts. */
void ckpt_history_include(ckpt_history *history, void *address,
                          size_t size) __CKPT_NOEXCEPT;

/* These count the steps that can be undone, and those that have been. */
size_t ckpt_history_steps(const ckpt_history *history) __CKPT_NOEXCEPT;
size_t ckpt_history_undone_steps(const ckpt_history *history) __CKPT_NOEXCEPT;
/* The memory of all those steps, with the blocks whose release waits for them.
 */
size_t ckpt_history_bytes(const ckpt_history *history) __CKPT_NOEXCEPT;

/* Forgets the oldest steps whenever there are more than `steps`, or they take
 * more than `bytes`. SIZE_MAX sets no limit. */
void ckpt_history_set_limits(ckpt_history *history, size_t steps,
                             size_t bytes) __CKPT_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
