/* Restart files for C11 and C++17.
 *
 *   ckpt_store *store = ckpt_open("state");
 *   ckpt_protect(store, "u", u, n, CKPT_DOUBLE);
 *   ckpt_restore(store, &step);      CKPT_NONE on a first run
 *   ...
 *   ckpt_save(store, step);
 *
 * Any compiler will do: link libckpt. One thread at a time may use a store, and
 * never inside a region. docs/restart.md is the manual. */
#ifndef CKPT_RESTART_H
#define CKPT_RESTART_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ckpt_store ckpt_store;

typedef enum ckpt_type {
  CKPT_BYTE,
  CKPT_INT32,
  CKPT_INT64,
  CKPT_FLOAT,
  CKPT_DOUBLE
} ckpt_type;

/* What the functions return. After an error, see ckpt_last_error. */
enum {
  CKPT_OK = 0,
  CKPT_NONE = 1,            /* nothing was ever saved */
  CKPT_ERROR_USAGE = -1,    /* a bad argument, or a call inside a region */
  CKPT_ERROR_SYSTEM = -2,   /* a full disk, no memory, a CUDA error... */
  CKPT_ERROR_DAMAGED = -3,  /* there are versions, but none is intact */
  CKPT_ERROR_MISMATCH = -4, /* the version does not fit this program */
  CKPT_ERROR_FORMAT = -5    /* a newer ckpt wrote the version */
};

/* Makes the directory if it is missing, and locks it against other writers.
 * Returns NULL on failure. */
ckpt_store *ckpt_open(const char *directory);

/* Adds `count` elements at `data`, in host or CUDA memory, to what is saved and
 * restored. Protecting a name again replaces its address, count and type. */
int ckpt_protect(ckpt_store *store, const char *name, void *data, size_t count,
                 ckpt_type type);
int ckpt_unprotect(ckpt_store *store, const char *name);

/* Ties an output file to the versions. The file must only grow, and need not
 * exist yet. A save flushes every C stream and makes the file durable, and a
 * restore cuts it back to its length at that save. ckpt_unprotect takes the
 * same `path`. */
int ckpt_protect_file(ckpt_store *store, const char *path);

#define CKPT_MAX_DIMENSIONS 8

/* Gives a protected variable's extents, outermost first as in a C array, for
 * exports and reports. Their product must be its count. */
int ckpt_set_shape(ckpt_store *store, const char *name, size_t dimensions,
                   const size_t *extents);

/* The version is durable when this returns CKPT_OK. It is then the newest,
 * whatever its number, and replaces any other of that number. */
int ckpt_save(ckpt_store *store, int64_t version);

/* Copies the variables, and saves the copy on another thread. If that fails,
 * the next wait, save, restore, query or close returns the error. */
int ckpt_save_async(ckpt_store *store, int64_t version);

/* Returns when the last save is durable and flushed, or has failed, and the
 * store has finished changing its directories. */
int ckpt_wait(ckpt_store *store);

/* Restores the newest intact version, and sets `*version` unless that is NULL.
 * Any result but CKPT_OK leaves the variables and `*version` as they were. */
int ckpt_restore(ckpt_store *store, int64_t *version);

/* Restores that version, and falls back to no other. */
int ckpt_restore_version(ckpt_store *store, int64_t version);

/* Returns how many versions there are, and gives the numbers of the newest
 * `capacity` of them, newest first. It does not check that they are intact. */
int ckpt_list_versions(ckpt_store *store, int64_t *versions, size_t capacity);

/* Sets a version's files aside, so that no later restore takes it. Its number
 * can be saved again. */
int ckpt_reject(ckpt_store *store, int64_t version);

/* Returns how many damaged versions the last restore had to pass over. */
int ckpt_skipped_versions(const ckpt_store *store);

/* Gives a variable's count and type in the version that ckpt_restore would
 * take, or returns CKPT_NONE if there is no version. The variable need not be
 * protected, and `count` or `type` may be NULL. */
int ckpt_query(ckpt_store *store, const char *name, size_t *count,
               ckpt_type *type);

/* Works as ckpt_query does, for the version that is given. */
int ckpt_query_version(ckpt_store *store, int64_t version, const char *name,
                       size_t *count, ckpt_type *type);

/* What ckpt_due advises. */
enum { CKPT_DUE_NOTHING = 0, CKPT_DUE_SAVE = 1, CKPT_DUE_SAVE_AND_STOP = 2 };

/* Says whether to save now, and whether then to end the job, by the options
 * from CKPT_OPTION_EVERY on. Call it once in each step. Errors are negative. */
int ckpt_due(ckpt_store *store);

/* Has a thread copy each version to `directory`, where a restore finds whatever
 * the store's own directory has lost. It starts from CKPT_FLUSH_DIRECTORY. */
int ckpt_set_flush_directory(ckpt_store *store, const char *directory);

/* Each option starts from an environment variable, such as CKPT_KEEP for
 * CKPT_OPTION_KEEP. Each comment ends with the default. */
typedef enum ckpt_option {
  CKPT_OPTION_KEEP,            /* how many versions to keep: 2 */
  CKPT_OPTION_INCREMENTAL,     /* see below: CKPT_INCREMENTAL_INDEPENDENT */
  CKPT_OPTION_ZSTD,            /* a level from 1 to 19, or 0 for none: 0 */
  CKPT_OPTION_SKIP_UNCHANGED,  /* omit elements still as initialised: 0 */
  CKPT_OPTION_ZERO_DERIVATIVE, /* use the mask's unsound rule: 0 */
  CKPT_OPTION_PARTIAL_RESTORE, /* ignore stored variables not protected: 0 */
  CKPT_OPTION_PARTNER,         /* copy each version to another node: 0 */
  CKPT_OPTION_EVERY,           /* calls of ckpt_due between saves: 0 */
  CKPT_OPTION_INTERVAL,        /* or else seconds between saves: 0 */
  CKPT_OPTION_MTBF,            /* or else seconds between failures: 86400 */
  CKPT_OPTION_DEADLINE,        /* stop by this time, in seconds since 1970: 0 */
  CKPT_OPTION_TIME_LIMIT,      /* stop within so many seconds of opening: 0 */
  CKPT_OPTION_STOP_SIGNAL      /* stop once this signal has come: 0 */
} ckpt_option;

enum {
  /* Each version is one whole file. */
  CKPT_INCREMENTAL_OFF,
  /* A save skips blocks that the version before last has, so damage to one
   * file cannot take both of the newest two. */
  CKPT_INCREMENTAL_INDEPENDENT,
  /* A save skips blocks that the last version has. */
  CKPT_INCREMENTAL_SHARED
};

int ckpt_set_option(ckpt_store *store, ckpt_option option, int64_t value);

/* Waits for any asynchronous save, and frees the store even if that failed.
 * Does nothing with NULL. */
int ckpt_close(ckpt_store *store);

/* Says why this thread's last failed call failed. The text is valid until the
 * next failure. */
const char *ckpt_last_error(void);

/* Processes that save and restore together. <ckpt/restart_mpi.h> makes one from
 * a communicator. */
typedef struct ckpt_group {
  int rank, size;
  void *context;
  /* Replaces each value with its minimum over the ranks, and returns 0. */
  int (*minimum)(void *context, int64_t *values, int count);
  /* Called when the store closes, or fails to open. May be NULL. */
  void (*release)(void *context);
} ckpt_group;

/* Every rank must make this call, and then each later one in the same order,
 * except those that protect, or set a shape or an option. */
ckpt_store *ckpt_open_group(const char *directory, const ckpt_group *group);

/* A group whose ranks can also send each other files. */
typedef struct ckpt_network {
  ckpt_group group;
  /* Sends to the rank `to` while it receives from the rank `from`, and returns
   * 0. Either may be this rank, or -1 for none. The two ends give equal sizes,
   * which fit in an int. */
  int (*exchange)(void *context, int to, const void *out, size_t out_size,
                  int from, void *in, size_t in_size);
  /* Whether the store may start threads. They never use the network. */
  int allows_threads;
} ckpt_network;

ckpt_store *ckpt_open_network(const char *directory,
                              const ckpt_network *network);

#ifdef __cplusplus
}
#endif

#endif
