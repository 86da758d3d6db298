// A tile of ROWS by COLUMNS outputs, down which a depthwise window slides.

#pragma once

#define TILES_X ((OUTPUT_WIDTH + COLUMNS - 1) / COLUMNS)
#define TILES_Y ((OUTPUT_HEIGHT + ROWS - 1) / ROWS)
#define REACH_Y ((TAPS_Y - 1) * DILATION_Y)
#define WINDOW_WIDTH ((COLUMNS - 1) * STRIDE_X + (TAPS_X - 1) * DILATION_X + 1)
#define WINDOW_HEIGHT ((ROWS - 1) * STRIDE_Y + REACH_Y + 1)
// A turn takes STRIDE_Y input rows, opens one output row, and closes the oldest open one.
#define OPEN_ROWS (REACH_Y / STRIDE_Y + 1)
#define TURNS (ROWS + OPEN_ROWS - 1)
