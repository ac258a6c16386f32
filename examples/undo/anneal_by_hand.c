// anneal.c, with its undo code written by hand.

#include "placement.h"

struct old_length {
  struct net *net;
  int length;
};

static struct old_length *update_nets(struct placement *p,
                                      const struct cell *cell,
                                      struct old_length *saved) {
  for (int i = 0; i < cell->net_count; i++) {
    struct net *net = &p->nets[cell->nets[i]];
    int length = measure(p, net);
    *saved++ = (struct old_length){net, net->length};
    p->length += length - net->length;
    net->length = length;
  }
  return saved;
}

static bool try_swap(struct placement *p, int a, int b, double slack) {
  long before = p->length;
  struct old_length saved[2 * MAX_PINS], *end = saved;
  swap_places(p, a, b);
  end = update_nets(p, &p->cells[a], end);
  end = update_nets(p, &p->cells[b], end);
  if ((double)(p->length - before) <= slack)
    return true;

  // A net may be there twice, so the oldest length goes back last.
  while (end != saved) {
    end--;
    end->net->length = end->length;
  }
  swap_places(p, a, b);
  p->length = before;
  return false;
}

int main(int argc, char **argv) {
  return anneal(amount_of_work(argc, argv, 300000));
}
