// The end of every convolution kernel: the bias, a quantized layer's rescale, and then the host's
// STEPS, which are the layer's activation and whatever is fused after it. It maps values, and
// neither loads nor stores tensors, since each kernel has its own tile layout.
//
// The steps may read STEP_ROWS constants of each channel. Where OPERAND is defined, as a storage
// type, they also read a tensor of the output's shape. lib/variants/common/epilogue.cpp is the
// host's half.

#pragma once

#include "common/steps.cl"

#if WIDE_SUMS
#include "common/wide_rescale.cl"
#endif

#define RESCALE_ROWS 4

#ifdef OPERAND
#define READS_OPERAND 1
#else
#define READS_OPERAND 0
#define OPERAND uchar
#endif
typedef OPERAND operand_t;
typedef VECTOR(OPERAND) operandv;

// The constants of LANES neighbouring channels.
typedef struct {
  Rescale rescale;
  intv rows[STEP_ROWS + 1];  // an array cannot be empty
} Channels;

// `channel` is a multiple of LANES.
INLINE Channels load_channels(global const int* constants, struct Epilogue epilogue, int channel) {
  KEEP_EARLIER_STORES;
  global const intv* row = (global const intv*)(constants + channel);
  const int pitch = epilogue.row_length / LANES;
  Channels channels = {{row[0], row[pitch], row[2 * pitch], row[3 * pitch]}};
  UNROLL for (int i = 0; i < STEP_ROWS; ++i) channels.rows[i] = row[(RESCALE_ROWS + i) * pitch];
  return channels;
}

INLINE resultv finish_with(operandv operand, sumv sum, Channels channels, struct Epilogue epilogue,
                           global const int* constants) {
  global const uchar* tables =
      (global const uchar*)(constants + (RESCALE_ROWS + STEP_ROWS) * epilogue.row_length);
#if WIDE_SUMS
  // The last row has the bias's upper half.
  const longv bias = upsample(channels.rows[STEP_ROWS - 1], as_uintv(channels.rescale.bias));
  const intv x0 = PASTE(wide_, RESCALE)(sum + bias, channels.rescale, epilogue.bounds);
#elif defined(RESCALE)
  const intv x0 = PASTE(rescale_, RESCALE)(sum, channels.rescale, epilogue.bounds);
#else
  const floatv x0 = sum + as_floatv(channels.rescale.bias);
#endif
  STEP_OPERANDS
  STEPS
  return RESULT;
}

// For a kernel that takes no operand.
INLINE resultv finish(sumv sum, Channels channels, struct Epilogue epilogue,
                      global const int* constants) {
  return finish_with((operandv)0, sum, channels, epilogue, constants);
}
