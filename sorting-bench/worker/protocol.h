// How sorting-bench talks to a worker, the program built for one variant:
//
//   WORKER SORT REGION INPUT N survey SECONDS
//       One sort in which every region commits, given up after SECONDS.
//       {"sorted", "regions", "peak_log_bytes" (peers only)}
//   WORKER SORT REGION INPUT N rollback STRIDE
//       One sort in which every STRIDEth region is rolled back and retried.
//       {"sorted", "rollbacks", "rollbacks_with_writes",
//        "unrestored_elements", "rollback_seconds"}
//   WORKER SORT REGION INPUT N time SECONDS
//       Sorts again and again for SECONDS, and reports the fastest.
//       {"sorted", "seconds"}
//
// The answer is one JSON object on standard output.
#ifndef SORTING_BENCH_PROTOCOL_H
#define SORTING_BENCH_PROTOCOL_H

// Exit statuses of a survey that was given up.
enum { WORKER_OVER_TIME = 10, WORKER_OVER_MEMORY = 11 };

enum { WORKER_MEMORY_LIMIT_MIB = 1024 };

#endif // SORTING_BENCH_PROTOCOL_H
