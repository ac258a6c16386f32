// Conjugate gradients on a sparse matrix in ELLPACK form. A restart needs
// neither the product A p nor the unused slots of the short rows, and the rest
// of the matrix is as it was initialised.

#include "job.h"

#include <cmath>
#include <numeric>
#include <vector>

namespace {

constexpr size_t Side = 24, Rows = Side * Side, Slots = 8;
constexpr int64_t Iterations = 30;

using Vector = std::vector<double>;

double dot(const Vector &a, const Vector &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The five-point Laplacian.
struct Matrix {
  std::vector<int32_t> lengths = std::vector<int32_t>(Rows);
  std::vector<int32_t> columns = std::vector<int32_t>(Rows * Slots);
  Vector values = Vector(Rows * Slots);

  Matrix() {
    for (size_t row = 0; row < Rows; ++row) {
      add(row, row, 4);
      if (row % Side != 0)
        couple(row, row - 1);
      if (row >= Side)
        couple(row, row - Side);
    }
  }

  void add(size_t row, size_t column, double value) {
    size_t slot = row * Slots + lengths[row]++;
    columns[slot] = int32_t(column);
    values[slot] = value;
  }
  void couple(size_t one, size_t other) {
    add(one, other, -1);
    add(other, one, -1);
  }

  void multiply(const Vector &in, Vector &out) const {
    for (size_t row = 0; row < Rows; ++row) {
      out[row] = 0;
      for (size_t k = row * Slots; k < row * Slots + lengths[row]; ++k)
        out[row] += values[k] * in[columns[k]];
    }
  }
};

struct Solver {
  Matrix a;
  Vector x = Vector(Rows), r = Vector(Rows, 1), p = r, ap = x;

  void iterate() {
    a.multiply(p, ap);
    double before = dot(r, r), alpha = before / dot(p, ap);
    for (size_t i = 0; i < Rows; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * ap[i];
    }
    double beta = dot(r, r) / before;
    for (size_t i = 0; i < Rows; ++i)
      p[i] = r[i] + beta * p[i];
  }
};

template <class T>
void protect(ckpt_store *store, const char *name, std::vector<T> &data,
             size_t rows) {
  ckpt_type type = std::is_integral_v<T> ? CKPT_INT32 : CKPT_DOUBLE;
  check(ckpt_protect(store, name, data.data(), data.size(), type));
  const size_t shape[] = {rows, data.size() / rows};
  check(ckpt_set_shape(store, name, 2, shape));
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only for want of memory.
int main(int argc, char **argv) {
  job job = open_job(argc, argv);
  Solver solver;
  protect(job.store, "columns", solver.a.columns, Rows);
  protect(job.store, "values", solver.a.values, Rows);
  protect(job.store, "x", solver.x, Side);
  protect(job.store, "r", solver.r, Side);
  protect(job.store, "p", solver.p, Side);
  protect(job.store, "ap", solver.ap, Side);

  for (int64_t step = resume(job) + 1; step <= Iterations; ++step) {
    solver.iterate();
    finish_step(job, step);
  }
  check(ckpt_close(job.store));

  printf("residual %.17g, centre %.17g, hash %016" PRIx64 "\n",
         std::sqrt(dot(solver.r, solver.r)), solver.x[Rows / 2 + Side / 2],
         add_to_hash(0, solver.x.data(), Rows * sizeof(double)));
}
