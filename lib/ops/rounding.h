#pragma once

#include <array>

#include "core/names.h"

namespace convrun {

// Whose 8-bit arithmetic a layer reproduces. docs/numerics.md has the formulas.
enum class Rounding { tflite, litert, tflite_single, onnx, xnnpack, acl, onnx_uint8 };

// onnx_uint8 is ONNX Runtime's default on x86-64, which computes on int8 as on uint8.
constexpr bool is_onnx(Rounding rounding) {
  return rounding == Rounding::onnx || rounding == Rounding::onnx_uint8;
}

// Without onnx_uint8, which differs from onnx in three ops alone.
inline constexpr std::array kRoundings{Rounding::tflite, Rounding::litert,
                                       Rounding::onnx,   Rounding::xnnpack,
                                       Rounding::acl,    Rounding::tflite_single};

inline const Names<Rounding> kRoundingNames{{"tflite", Rounding::tflite},
                                            {"litert", Rounding::litert},
                                            {"tflite_single", Rounding::tflite_single},
                                            {"onnx", Rounding::onnx},
                                            {"xnnpack", Rounding::xnnpack},
                                            {"acl", Rounding::acl},
                                            {"onnx_uint8", Rounding::onnx_uint8}};

}  // namespace convrun
