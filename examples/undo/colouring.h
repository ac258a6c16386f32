// Colours random graphs by backtracking, so that no two neighbours match. The
// file that includes this defines search.
#ifndef EXAMPLES_UNDO_COLOURING_H
#define EXAMPLES_UNDO_COLOURING_H

#include "support.h"

#include <stdbool.h>

// With this many edges, about half of the graphs have a colouring.
enum { NODES = 64, EDGES = 262, COLOURS = 4 };

struct problem {
  int degree[NODES], neighbours[NODES][NODES];
  unsigned allowed[NODES]; // a bit for each colour
  int options[NODES];      // how many bits that is
};

// Returns whether there is a colouring, and then leaves it in `allowed`.
static bool search(struct problem *p);

// The undecided node with the fewest options, or -1.
static inline int choose_node(const struct problem *p) {
  int best = -1, fewest = COLOURS + 1;
  for (int node = 0; node < NODES && fewest > 2; node++)
    if (p->options[node] > 1 && p->options[node] < fewest) {
      best = node;
      fewest = p->options[node];
    }
  return best;
}

static inline void make_graph(struct problem *p, uint64_t *random) {
  uint64_t joined[NODES];
  for (int node = 0; node < NODES; node++) {
    joined[node] = (uint64_t)1 << node;
    p->degree[node] = 0;
    p->allowed[node] = (1U << COLOURS) - 1;
    p->options[node] = COLOURS;
  }
  for (int edges = 0; edges < EDGES;) {
    int a = draw(random, NODES), b = draw(random, NODES);
    if (joined[a] >> b & 1)
      continue;
    joined[a] |= (uint64_t)1 << b;
    joined[b] |= (uint64_t)1 << a;
    p->neighbours[a][p->degree[a]++] = b;
    p->neighbours[b][p->degree[b]++] = a;
    edges++;
  }
}

static inline int colour_graphs(long graphs) {
  static struct problem p;
  uint64_t random = 1, digest = 0;
  long coloured = 0;
  for (long graph = 0; graph < graphs; graph++) {
    make_graph(&p, &random);
    coloured += search(&p);
    for (int node = 0; node < NODES; node++)
      digest = digest * 31 + p.allowed[node];
  }
  printf("coloured %ld of %ld graphs; digest %016llx\n", coloured, graphs,
         (unsigned long long)digest);
  return 0;
}

#endif
