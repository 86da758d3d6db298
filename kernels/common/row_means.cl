// Steps with up to ROW_MEANS means pass over a row once for each, and once more for the results.

#pragma once

#include "common/types.cl"

typedef struct {
  int pass;
  floatv sum;
  float means[ROW_MEANS + 1];
} Row;

INLINE floatv row_mean(Row* row, int mean, floatv x) {
  if (mean == row->pass) row->sum += x;
  return row->means[mean];
}
