// solve.c, with a trail written by hand.

#include "colouring.h"

// Each entry takes a colour from a node, so there cannot be more than this.
static struct entry {
  int node, options;
  unsigned allowed;
} trail[NODES * COLOURS];
static struct entry *trail_end;

static void remember(const struct problem *p, int node) {
  *trail_end++ = (struct entry){node, p->options[node], p->allowed[node]};
}

static void undo_to(struct problem *p, struct entry *mark) {
  for (struct entry *e = trail_end; e != mark;) {
    e--;
    p->options[e->node] = e->options;
    p->allowed[e->node] = e->allowed;
  }
  trail_end = mark;
}

static bool propagate(struct problem *p, int node) {
  unsigned colour = p->allowed[node];
  for (int i = 0; i < p->degree[node]; i++) {
    int other = p->neighbours[node][i];
    if (!(p->allowed[other] & colour))
      continue;
    if (p->options[other] == 1)
      return false;
    remember(p, other);
    p->allowed[other] &= ~colour;
    if (--p->options[other] == 1 && !propagate(p, other))
      return false;
  }
  return true;
}

static bool guess(struct problem *p) {
  int node = choose_node(p);
  if (node < 0)
    return true;
  for (unsigned left = p->allowed[node]; left != 0; left &= left - 1) {
    struct entry *mark = trail_end;
    remember(p, node);
    p->allowed[node] = left & -left;
    p->options[node] = 1;
    if (propagate(p, node) && guess(p))
      return true;
    undo_to(p, mark);
  }
  return false;
}

static bool search(struct problem *p) {
  trail_end = trail;
  return guess(p);
}

int main(int argc, char **argv) {
  return colour_graphs(amount_of_work(argc, argv, 20));
}
