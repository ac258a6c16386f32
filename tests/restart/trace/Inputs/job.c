/* usage: job DIRECTORY INDEX [QUIRK]
 * Its output depends on table[INDEX] and, through a branch, on `gate`. */
#include "store.h"

#include <string.h>
#include <unistd.h>

#ifndef COUNT
#define COUNT 12
#endif

static double table[COUNT], gate[1], total[1];

int main(int argc, char **argv) {
  open_store(argc, argv);
  int index = atoi(argv[2]);
  const char *quirk = argc > 3 ? argv[3] : "";
  for (int i = 0; i < COUNT; i++)
    table[i] = i + !strcmp(quirk, "shifted");
  gate[0] = 1;
  PROTECT(table, CKPT_DOUBLE);
  PROTECT(gate, CKPT_DOUBLE);
  PROTECT(total, CKPT_DOUBLE);

  if (!strcmp(quirk, "protected-log"))
    CHECK(ckpt_protect_file(store, "result") == CKPT_OK);
  FILE *log = strstr(quirk, "log") ? fopen("result", "a") : NULL;
  if (log)
    fputs("a line that each run writes\n", log);
  int rounds = 0; /* Nothing protects this. */

  int64_t step = 0;
  if (strcmp(quirk, "forgetful") != 0 && ckpt_restore(store, &step) < 0)
    return puts(ckpt_last_error()), 1;
  if (step > 0 && !strcmp(quirk, "chatty"))
    printf("resuming after step %d\n", (int)step);
  while (step < 5) {
    ++rounds;
    /* Only a restart from one of the first two saves needs the last element. */
    if (gate[0] > 0)
      total[0] += table[index] + (step == 2 ? table[COUNT - 1] : 0);
    if (log)
      fprintf(log, "step %d\n", (int)step);
    SAVE(++step);
    if (!strcmp(quirk, "chatty"))
      printf("saved step %d\n", (int)step);
  }

  if (!strcmp(quirk, "careless"))
    printf("rounds %d\n", rounds);
  if (!strcmp(quirk, "verdict"))
    puts(rounds == 5 ? "right" : "wrong");
  if (!strcmp(quirk, "complaint") && rounds != 5)
    fputs("rounds were lost\n", stderr);
  if (!strcmp(quirk, "noisy"))
    printf("process %d\n", getpid());
  FILE *file = strcmp(quirk, "file") ? stdout : fopen("result", "w");
  fprintf(file, "total %g\n", total[0]);
  return !strcmp(quirk, "status") && rounds != 5;
}
