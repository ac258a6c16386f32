// Works out the compiler's formulas for one launch.
#ifndef CKPT_GPU_GUARD_FORMULA_H
#define CKPT_GPU_GUARD_FORMULA_H

#include "../abi.h"
#include "linear.h"

#include <map>

namespace ckpt::gpu::detail {

/// What one instruction sees, over all threads and all iterations. Its methods
/// may throw TooComplex.
class Evaluator {
public:
  Evaluator(const abi::Node *nodes, const abi::Launch &launch)
      : nodes(nodes), launch(launch) {}

  /// Takes in an Op::Given. Returns false if it never holds.
  bool assume(uint16_t given);
  /// The value of a node, as an integer.
  Form number(uint16_t node, bool isSigned);

  const System &system() const { return known; }
  /// Whether the system has all that was assumed.
  bool isComplete() const { return complete; }

private:
  /// Equal to the node's value modulo 2^width.
  Form residue(uint16_t node);
  Form compute(const abi::Node &node);
  std::optional<Form> fit(const Form &form, unsigned width,
                          bool isSigned) const;
  Form somewhereIn(Interval range) { return known.addVariable(range, false); }
  Form anything(unsigned width);

  Form product(const abi::Node &node);
  Form quotient(const abi::Node &node);
  Form floorOf(const Form &dividend, Int divisor);
  Form bitwise(const abi::Node &node);
  Form extremum(const abi::Node &node);
  Form comparison(const abi::Node &node);
  Form choice(const abi::Node &node);
  Form counter(const abi::Node &node);
  Form countUpTo(const Form &slack, Int step);
  bool require(const Form &atMostZero);

  const abi::Node *nodes;
  const abi::Launch &launch;
  System known;
  std::map<uint16_t, Form> values;
  bool complete = true;
};

} // namespace ckpt::gpu::detail

#endif
