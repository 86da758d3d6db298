#pragma once

#include <array>

#include "core/names.h"

namespace convrun {

// Whose 8-bit arithmetic a layer reproduces. docs/numerics.md has the formulas.
enum class Rounding { tflite, litert, tflite_single, onnx, xnnpack, acl };

inline constexpr std::array kRoundings{Rounding::tflite, Rounding::litert,
                                       Rounding::onnx,   Rounding::xnnpack,
                                       Rounding::acl,    Rounding::tflite_single};

inline const Names<Rounding> kRoundingNames{{"tflite", Rounding::tflite},
                                            {"litert", Rounding::litert},
                                            {"tflite_single", Rounding::tflite_single},
                                            {"onnx", Rounding::onnx},
                                            {"xnnpack", Rounding::xnnpack},
                                            {"acl", Rounding::acl}};

}  // namespace convrun
