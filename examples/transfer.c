// A batch of transfers takes effect as a whole, or not at all. There is no undo
// code: a batch that overdraws an account is rolled back.

#include <ckpt/ckpt.h>
#include <stdio.h>

struct Transfer {
  int from, to, amount;
};

static int balance[3] = {100, 50, 0};

static void show(const char *when) {
  printf("%-18s%5d%5d%5d\n", when, balance[0], balance[1], balance[2]);
}

static void apply(const struct Transfer *batch, int count) {
  start_ckpt();
  for (int i = 0; i < count; i++) {
    balance[batch[i].from] -= batch[i].amount;
    balance[batch[i].to] += batch[i].amount;
  }
  show("in the region");
  bool kept = try_commit(balance[0] >= 0 && balance[1] >= 0 && balance[2] >= 0);
  show(kept ? "committed" : "rolled back");
}

int main(void) {
  show("at first");
  apply((struct Transfer[]){{0, 1, 30}, {1, 2, 60}}, 2);
  apply((struct Transfer[]){{2, 0, 10}, {1, 0, 25}}, 2);
}
