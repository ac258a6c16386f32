// A rollback or an undo puts back the position of a regular file.
// RUN: %cc -O0 -fno-builtin %s -o %t && %t %t.txt
// RUN: %cc -O2 -D_FORTIFY_SOURCE=2 %s -o %t && %t %t.txt
// RUN: not --crash env PUSH_BACK=1 %t %t.txt 2>&1 | grep "cannot redo.*ungetc"
// RUN: echo text | not --crash %t 2>&1 | FileCheck %s
// CHECK: the region ran 'fgets' on a stream that cannot be rewound
#include "undo.h"

#include <ckpt/history.h>
#include <stdlib.h>
#include <unistd.h>

enum { Lines = 3000 };
static FILE *file;
static struct {
  char text[9000], word[16], *line;
  size_t room;
  int number;
} got;

/* Checks that the statements move the position, and that a rollback puts that and
   `got` back. */
#define CHECK_REWOUND(...)                                                     \
  do {                                                                         \
    long position_ = ftell(file);                                              \
    CHECK_UNDONE(got, got.number--; __VA_ARGS__;                               \
                 CHECK(ftell(file) != position_));                             \
    CHECK(ftell(file) == position_ && !feof(file));                            \
  } while (0)

static bool read_number(void *unused) {
  return !unused && fscanf(file, "%d %15s", &got.number, got.word) == 2;
}

static void streams(void) {
  CHECK(read_number(NULL) && got.number == 0);
  long after_first = ftell(file);
  CHECK_REWOUND(CHECK(fread(got.text, 3, 3000, file) == 3000));
  CHECK_REWOUND(CHECK(fgets(got.text, 50, file)));
  CHECK_REWOUND(CHECK(getline(&got.line, &got.room, file) == 1));
  CHECK_REWOUND(while (read_number(NULL)); CHECK(got.number == Lines - 1));
  CHECK_REWOUND(while (getc_unlocked(file) != EOF));
  CHECK_UNDONE(got, got.number = getc_unlocked(file);
               CHECK_REWOUND(fseek(file, 20000, SEEK_SET); getc(file)));
  CHECK(ftell(file) == after_first);
  CHECK_REWOUND(ungetc('x', file));
  CHECK_REWOUND(fseek(file, -3, SEEK_END); CHECK_REWOUND(rewind(file)));
  CHECK(read_number(NULL) && got.number == 1);
}

static void descriptors(void) {
  int descriptor = fileno(file);
  off_t offset = lseek(descriptor, 0, SEEK_CUR);
  CHECK_UNDONE(got, CHECK(read(descriptor, got.text, 100) == 100));
  CHECK_UNDONE(got, CHECK(pread(descriptor, got.text, 100, 5) == 100);
               lseek(descriptor, 3, SEEK_SET));
  CHECK(lseek(descriptor, 0, SEEK_CUR) == offset);
}

static bool push_back(void *unused) { return !unused && ungetc('!', file); }

static void steps(void) {
  ckpt_history *history = ckpt_history_create();
  for (int i = 0; i < 1000; i++)
    CHECK(ckpt_record(history, read_number, NULL));
  CHECK(ckpt_undo(history, 900) == 900 && ckpt_redo(history, 100) == 100);
  CHECK(ckpt_record(history, read_number, NULL) && got.number == 202);
  if (getenv("PUSH_BACK")) {
    ckpt_record(history, push_back, NULL);
    ckpt_undo(history, 1), ckpt_redo(history, 1);
  }
  // The history outlasts the file.
  fclose(file);
  CHECK(ckpt_undo(history, 1) == 1 && got.number == 201);
  ckpt_history_destroy(history);
}

int main(int argc, char **argv) {
  if (argc == 1)
    CHECK_UNDONE(got, CHECK(fgets(got.text, opaque(50), stdin)));
  file = fopen(argv[1], "w+");
  for (int i = 0; i < Lines; i++)
    fprintf(file, "%d word%d\n", i, i);
  rewind(file);
  streams();
  descriptors();
  steps();
}
