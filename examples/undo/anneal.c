// Simulated annealing: make a move, and roll it back if it is too costly.

#include "placement.h"

#include <ckpt/ckpt.h>

static void update_nets(struct placement *p, const struct cell *cell) {
  for (int i = 0; i < cell->net_count; i++) {
    struct net *net = &p->nets[cell->nets[i]];
    int length = measure(p, net);
    p->length += length - net->length;
    net->length = length;
  }
}

static bool try_swap(struct placement *p, int a, int b, double slack) {
  long before = p->length;
  start_ckpt();
  swap_places(p, a, b);
  update_nets(p, &p->cells[a]);
  update_nets(p, &p->cells[b]);
  return try_commit((double)(p->length - before) <= slack);
}

int main(int argc, char **argv) {
  return anneal(amount_of_work(argc, argv, 300000));
}
