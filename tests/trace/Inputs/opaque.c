/* Built without --ckpt-analyze. */
#include <pthread.h>

extern double named[4];
static const double *remembered;

void remember(const double *data) { remembered = data; }
double recall(void) { return remembered[3]; }
double follow(double *const *pointer) { return (*pointer)[1]; }
double read_named(void) { return named[2]; }
void ignore(double value) { (void)value; }

void on_other_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  pthread_join(thread, NULL);
}
