// Fills in the copy engine's description of a tensor, which needs no call to CUDA.

#include "nvidia/hopper.cl"

#define REPLACE(field, bits) SM_90A "tensormap.replace.tile." field ".global.b1024.b" bits " [%0], "
#define SET(field, value) PTX(REPLACE(field, "32") #value ";" ::"l"(map))
#define SET_AXIS(axis)                                                                \
  PTX(REPLACE("global_dim", "32") #axis ", %1;" ::"l"(map), "r"(tensor.sizes[axis])); \
  PTX(REPLACE("box_dim", "32") #axis ", %1;" ::"l"(map), "r"(tensor.box[axis]));      \
  PTX(REPLACE("element_stride", "32") #axis ", %1;" ::"l"(map), "r"(tensor.steps[axis]))
#define SET_STRIDE(axis) \
  PTX(REPLACE("global_stride", "64") #axis ", %1;" ::"l"(map), "l"(tensor.strides[axis]))

// A map starts as 128 bytes of zeros, which already mean byte elements, no interleaving and zero
// fill.
kernel void make_tensor_map(global uchar* maps, int index, global uchar* elements,
                            struct TensorMap tensor) {
  global uchar* map = maps + 128 * index;
  PTX(REPLACE("global_address", "64") "%1;" ::"l"(map), "l"(elements + tensor.offset));
  SET("rank", 4);  // less one
  SET_AXIS(0);
  SET_AXIS(1);
  SET_AXIS(2);
  SET_AXIS(3);
  SET_AXIS(4);
  SET_STRIDE(0);
  SET_STRIDE(1);
  SET_STRIDE(2);
  SET_STRIDE(3);
  if (tensor.box[0] == 32) SET("swizzle_mode", 1);
  if (tensor.box[0] == 64) SET("swizzle_mode", 2);
  if (tensor.box[0] == 128) SET("swizzle_mode", 3);
  PTX(SM_90A "fence.proxy.tensormap::generic.release.gpu;" ::);
}
