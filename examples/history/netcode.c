/* Rollback netcode. Two peers run one game, and each hears of the other's input
 * a few frames late. A peer guesses that the other repeats its last input. When
 * the guess turns out wrong, it undoes the frames since, and plays them again.
 * The game has no code to save or load its state. */

#include <ckpt/history.h>

#include <stdint.h>
#include <stdlib.h>

enum { Frames = 600, Window = 8, Width = 40 };

typedef struct Shot {
  int position, direction;
  struct Shot *next;
} Shot;

typedef struct {
  int positions[2], hits[2];
  Shot *shots;
} Game;

typedef struct {
  Game game;
  ckpt_history *history;
  int self;
  int inputs[Frames][2]; /* The other's are guesses from `heard` on. */
  int frame, heard, replayed;
} Peer;

static void advance(Game *game, const int inputs[2]) {
  for (int player = 0; player < 2; player++) {
    int *position = &game->positions[player];
    *position = (*position + inputs[player] % 3 - 1 + Width) % Width;
    if (inputs[player] >= 3) {
      Shot *shot = malloc(sizeof *shot);
      *shot = (Shot){*position, player ? -2 : 2, game->shots};
      game->shots = shot;
    }
  }
  for (Shot **link = &game->shots, *shot; (shot = *link);) {
    int target = shot->direction > 0;
    shot->position += shot->direction;
    game->hits[target] += shot->position == game->positions[target];
    if (shot->position >= 0 && shot->position < Width) {
      link = &shot->next;
    } else {
      *link = shot->next;
      free(shot);
    }
  }
}

static bool play_frame(void *argument) {
  Peer *peer = argument;
  advance(&peer->game, peer->inputs[peer->frame++]);
  return true;
}

/* A player keeps to one input for a few frames. */
static int input_of(int player, int frame) {
  return (int)((uint32_t)(frame / (5 + player) + player) * 2654435761U >> 20) %
         5;
}

static void play_until(Peer *peer, int end) {
  int other = !peer->self;
  while (peer->frame < end) {
    int *inputs = peer->inputs[peer->frame];
    inputs[peer->self] = input_of(peer->self, peer->frame);
    if (peer->frame >= peer->heard)
      inputs[other] = peer->heard ? peer->inputs[peer->heard - 1][other] : 0;
    ckpt_record(peer->history, play_frame, peer);
  }
}

/* Takes the other's input for the oldest frame that still has a guess. */
static void hear(Peer *peer, int input) {
  int now = peer->frame, frame = peer->heard++;
  int *guess = &peer->inputs[frame][!peer->self];
  if (*guess == input)
    return;
  *guess = input;
  peer->replayed += (int)ckpt_undo(peer->history, now - frame);
  play_until(peer, now);
}

static uint64_t hash(const Game *game) {
  uint64_t sum = 0;
  for (int player = 0; player < 2; player++)
    sum = (sum * 31 + game->positions[player]) * 31 + game->hits[player];
  for (const Shot *shot = game->shots; shot; shot = shot->next)
    sum = (sum * 31 + shot->position) * 31 + shot->direction;
  return sum;
}

int main(void) {
  static Game undelayed;
  for (int frame = 0; frame < Frames; frame++)
    advance(&undelayed, (int[]){input_of(0, frame), input_of(1, frame)});

  static Peer peers[2];
  for (int self = 0; self < 2; self++) {
    peers[self].self = self;
    peers[self].history = ckpt_history_create();
    ckpt_history_set_limits(peers[self].history, Window, SIZE_MAX);
  }
  for (int tick = 1; tick <= Frames + Window; tick++)
    for (Peer *peer = peers; peer != peers + 2; peer++) {
      play_until(peer, tick < Frames ? tick : Frames);
      int delay = (tick * 7 + peer->self * 3) % Window;
      while (peer->heard < tick - delay && peer->heard < Frames)
        hear(peer, input_of(!peer->self, peer->heard));
    }

  bool agree = true;
  for (Peer *peer = peers; peer != peers + 2; peer++) {
    printf("peer %d: %d to %d, after replaying %d frames\n", peer->self,
           peer->game.hits[1], peer->game.hits[0], peer->replayed);
    agree &= hash(&peer->game) == hash(&undelayed);
    ckpt_history_destroy(peer->history);
  }
  puts(agree ? "both end as the game with no delay does" : "the peers differ");
  return !agree;
}
