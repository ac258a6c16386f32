// Backtracking: each guess is a region, nested in the guesses before it.

#include "colouring.h"

#include <ckpt/ckpt.h>

// Takes the one colour of `node` from its neighbours, and so on from any that
// this decides. Returns false if one is left with no colour.
static bool propagate(struct problem *p, int node) {
  unsigned colour = p->allowed[node];
  for (int i = 0; i < p->degree[node]; i++) {
    int other = p->neighbours[node][i];
    if (!(p->allowed[other] & colour))
      continue;
    if (p->options[other] == 1)
      return false;
    p->allowed[other] &= ~colour;
    if (--p->options[other] == 1 && !propagate(p, other))
      return false;
  }
  return true;
}

static bool search(struct problem *p) {
  int node = choose_node(p);
  if (node < 0)
    return true;
  for (unsigned left = p->allowed[node]; left != 0; left &= left - 1) {
    start_ckpt();
    p->allowed[node] = left & -left;
    p->options[node] = 1;
    if (try_commit(propagate(p, node) && search(p)))
      return true;
  }
  return false;
}

int main(int argc, char **argv) {
  return colour_graphs(amount_of_work(argc, argv, 20));
}
