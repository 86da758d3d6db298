#!/usr/bin/env bash
# Builds layers.cpp, with as much of the Arm Compute Library as it needs, for check_frameworks.py.
#
#   scripts/acl/build.sh SOURCE [FOLDER]    writes FOLDER/layers.so, by default in build/acl
#
# SOURCE is the folder that `apt-get source arm-compute-library` unpacks in Debian 13.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source=$(realpath "$1")
folder=$(realpath -m "${2:-build/acl}")
mkdir -p "$folder"
cd "$source/src"

# PoCL's built-in functions are macros, which the kernels must not define again as themselves.
cp -rT core/CL/cl_kernels "$folder/kernels"
sed -i -E '/^#define (convert_\w+) +\1$/d' "$folder/kernels/helpers.h"
# One of them expands in a name that the kernels paste together.
echo '#define _cl_tanh_op tanh_op' >>"$folder/kernels/helpers.h"

files=(
  core/{AccessWindow*,Error,GPUTarget,Helpers,I*,Rounding,Size2D,TensorInfo,Utils,Validate}.cpp
  core/CL/{CL*,Default*,ICLKernel,ICLTensor,OpenCL}.cpp
  core/CL/kernels/CL{DepthwiseConvolutionLayerNative,FillBorder}Kernel.cpp
  core/helpers/{Utils,WindowHelpers}.cpp
  core/utils/{Activation*,Data*,String*,quantization/*}.cpp
  gpu/cl/ClKernelLibrary.cpp
  gpu/cl/kernels/Cl{Activation,Dequantize,DirectConv2d,Elementwise,Mul,Permute,Pool2d,Quantize}Kernel.cpp
  gpu/cl/kernels/gemm/ClGemmHelpers.cpp
  gpu/cl/operators/Cl{Activation,Add,Dequantize,DirectConv2d,ElementwiseOperations,Mul,Permute,Pool2d,Quantize,Sub}.cpp
  runtime/{Allocator,ITensorAllocator,heuristics/{direct_conv,dwc_native}/*}.cpp
  runtime/CL/CL{Helpers,Memory*,Operator,RuntimeContext,Scheduler,Tensor*}.cpp
  runtime/CL/functions/CL{{Activation,DepthwiseConvolution,Dequantization,DirectConvolution,Pooling,Quantization}Layer,ElementwiseOperations,Permute,PixelWiseMultiplication}.cpp
  "$here/layers.cpp"
)

# As one unit, which is many times quicker. The files' local names must then differ.
for i in "${!files[@]}"; do
  for name in validate_arguments validate_and_configure_window; do
    printf '#undef %s\n#define %s %s_%d\n' "$name" "$name" "$name" "$i"
  done
  printf '#include "%s"\n' "${files[i]}"
done >"$folder/all.cpp"

# The linker drops what no layer calls, and with it the need for other files.
"${CXX:-c++}" -std=c++17 -w -shared -fPIC -DARM_COMPUTE_ASSERTS_ENABLED -DENABLE_NHWC_KERNELS \
  -fvisibility=hidden -ffunction-sections -fdata-sections -Wl,--gc-sections \
  -DKERNELS="\"$folder/kernels/\"" -I. -I.. -I../include \
  "$folder/all.cpp" -o "$folder/layers.so" -Wl,--no-undefined -ldl
