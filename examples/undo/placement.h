// Places the cells of a circuit on a grid by simulated annealing, so that its
// nets are short. The file that includes this defines try_swap.
#ifndef EXAMPLES_UNDO_PLACEMENT_H
#define EXAMPLES_UNDO_PLACEMENT_H

#include "support.h"

#include <math.h>
#include <stdbool.h>

enum { SIDE = 48, CELLS = SIDE * SIDE, NETS = CELLS, MAX_PINS = 8 };

struct point {
  int x, y;
};

struct cell {
  struct point at;
  int net_count, nets[MAX_PINS];
};

struct net {
  int length; // half the perimeter of the box around its cells
  int cell_count, cells[MAX_PINS];
};

struct placement {
  struct cell cells[CELLS];
  struct net nets[NETS];
  int occupant[SIDE][SIDE];
  long length; // of all nets
};

// Swaps two cells, unless that makes the nets longer by more than `slack`.
static bool try_swap(struct placement *p, int a, int b, double slack);

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }

static inline int measure(const struct placement *p, const struct net *net) {
  struct point low = {SIDE, SIDE}, high = {0, 0};
  for (int i = 0; i < net->cell_count; i++) {
    struct point at = p->cells[net->cells[i]].at;
    low = (struct point){min(low.x, at.x), min(low.y, at.y)};
    high = (struct point){max(high.x, at.x), max(high.y, at.y)};
  }
  return high.x - low.x + high.y - low.y;
}

static inline void swap_places(struct placement *p, int a, int b) {
  struct point from = p->cells[a].at, to = p->cells[b].at;
  p->cells[a].at = to;
  p->cells[b].at = from;
  p->occupant[to.y][to.x] = a;
  p->occupant[from.y][from.x] = b;
}

static inline void make_circuit(struct placement *p, uint64_t *random) {
  for (int c = 0; c < CELLS; c++) {
    p->cells[c].at = (struct point){c % SIDE, c / SIDE};
    p->occupant[c / SIDE][c % SIDE] = c;
  }
  for (int n = 0; n < NETS; n++) {
    struct net *net = &p->nets[n];
    for (int pins = 2 + draw(random, 5); pins > 0; pins--) {
      int c = (n + draw(random, 64)) % CELLS;
      if (p->cells[c].net_count < MAX_PINS) {
        p->cells[c].nets[p->cells[c].net_count++] = n;
        net->cells[net->cell_count++] = c;
      }
    }
    net->length = measure(p, net);
    p->length += net->length;
  }
}

static inline int near(int place, uint64_t *random) {
  return min(max(place + draw(random, 9) - 4, 0), SIDE - 1);
}

static inline int anneal(long moves) {
  static struct placement p;
  uint64_t random = 1;
  make_circuit(&p, &random);
  long before = p.length, accepted = 0;
  double temperature = 10, cooling = pow(0.01, 1.0 / (double)moves);
  for (long move = 0; move < moves; move++) {
    int a = draw(&random, CELLS);
    int x = near(p.cells[a].at.x, &random), y = near(p.cells[a].at.y, &random);
    double chance = (draw(&random, 1 << 30) + 1.0) / (1 << 30);
    accepted += try_swap(&p, a, p.occupant[y][x], -temperature * log(chance));
    temperature *= cooling;
  }
  printf("accepted %ld of %ld moves; length %ld, down from %ld\n", accepted,
         moves, p.length, before);
  return 0;
}

#endif
