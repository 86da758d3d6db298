#pragma once

// Turns the steps of a map into OpenCL C that calls kernels/common/steps.cl. Numbers become
// parameters, so that layers which differ only in them share a program.

#include <string>
#include <vector>

#include "common/arguments.h"
#include "ops/map/map.h"
#include "plan/plan.h"

namespace convrun {

struct StepCode {
  // Statements that read x0, x1 and so on: the layer's inputs, and then `constants`.
  std::string text;
  std::vector<std::string> results;  // the output's value, and then the side outputs'
  std::vector<Tensor> constants;     // each broadcasts to the output
  Bytes tables;
  Epilogue argument{};
  int64_t idle_clamps = 0;  // as IDLE_CLAMPS
  bool shifts_left = false;
  bool ends_in_table = false;

  void define_in(Program& program) const;
  // Leaves out the float clamps that are idle, so fewer layers share the program.
  void specialise(Program& program) const;
};

// Without steps, the result is the first input.
StepCode write_steps(const Map& map, size_t inputs);

// An element as a step takes it: an integer, or a float32's bits.
int32_t word_of(const Tensor& tensor, int64_t index);

}  // namespace convrun
