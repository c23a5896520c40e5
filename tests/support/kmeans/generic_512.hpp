#pragma once

#include "covey/simd/kernels.hpp"

namespace covey::test {

/// The 512-bit kernels on the compiler's generic vectors, which any processor can run.
const simd::Kernels& generic_512_kernels();

}  // namespace covey::test
