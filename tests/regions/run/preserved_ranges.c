// No rollback changes the bytes that ckpt_preserve has been given.
// RUN: %cc -O2 %s -o %t && %t
// RUN: %cc -O1 --ckpt-verify %s -o %t && %t
#include "undo.h"

enum { Count = 3000, TableSize = 3 * 4096 + 100 };

typedef struct {
  int value, visits;
  char tag[3];
} Node;

static NOINLINE void visit(Node *node) {
  node->value++;
  node->visits++;
  memset(node->tag, 't', sizeof node->tag);
}

static void fields_among_others(void) {
  Node *nodes = calloc(Count, sizeof *nodes);
  for (int i = 0; i < Count; i++) {
    ckpt_preserve(&nodes[i].visits, sizeof(int));
    ckpt_preserve(&nodes[i].tag[1], 1);
  }
  start_ckpt();
  for (int i = 0; i < Count; i++)
    visit(&nodes[i]);
  start_ckpt();
  for (int i = 0; i < Count; i++)
    nodes[i] = (Node){5, nodes[i].visits + 1, {'a', 'b', 'c'}};
  try_commit(false);
  try_commit(false);
  for (int i = 0; i < Count; i++) {
    CHECK(nodes[i].value == 0 && nodes[i].visits == 2);
    CHECK(memcmp(nodes[i].tag, "\0b\0", 3) == 0);
    ckpt_unpreserve(&nodes[i].visits);
    ckpt_unpreserve(&nodes[i].tag[1]);
  }
  CHECK_UNDONE(nodes[7], visit(&nodes[7]));
  free(nodes);
}

static void ranges_that_overlap(void) {
  static char table[TableSize];
  ckpt_preserve(table + 10, TableSize - 20);
  ckpt_preserve(table + 5000, 100);
  for (char round = 1; round <= 2; round++) {
    start_ckpt();
    memset(table, round, TableSize);
    try_commit(false);
    for (int i = 0; i < TableSize; i++)
      CHECK(table[i] ==
            (i >= 5000 && i < 5100 ? round : i >= 10 && i < TableSize - 10));
    ckpt_unpreserve(table + 10);
  }
  ckpt_unpreserve(table + 5000);
}

/* A short region keeps its backups in registers, unless something is preserved. */
static NOINLINE void try_increment(long *cell) {
  start_ckpt();
  ++*cell;
  try_commit(*cell < 0);
}

static void after_earlier_rollbacks(void) {
  long cell = 0;
  try_increment(&cell);
  try_increment(&cell);
  ckpt_preserve(&cell, sizeof cell);
  try_increment(&cell);
  try_increment(&cell);
  ckpt_unpreserve(&cell);
  try_increment(&cell);
  CHECK(cell == 2);
}

static void learnt_in_the_region(void) {
  static CKPT_PRESERVE int *clause;
  start_ckpt();
  clause = malloc(10 * sizeof *clause);
  ckpt_preserve(clause, 10 * sizeof *clause);
  for (int i = 0; i < 10; i++)
    clause[i] = i + 1;
  try_commit(false);
  for (int i = 0; i < 10; i++)
    CHECK(clause[i] == i + 1);
  ckpt_unpreserve(clause);
  free(clause);
}

int main(void) {
  after_earlier_rollbacks();
  fields_among_others();
  ranges_that_overlap();
  learnt_in_the_region();
}
