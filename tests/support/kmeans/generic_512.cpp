// The kernels at AVX-512's width, so that processors without it still test that shape of them.

#include "support/kmeans/generic_512.hpp"

#include "covey/simd/target.hpp"

namespace covey::simd::generic_512 {
#include "support/kmeans/generic_512.inl"
}  // namespace covey::simd::generic_512

namespace covey::test {

const simd::Kernels& generic_512_kernels() {
  static constexpr simd::Kernels kernels = [] {
    simd::Kernels table = simd::generic_512::kernels;
    table.float_rows = &simd::generic_512::row_kernels<float>;
    table.double_rows = &simd::generic_512::row_kernels<double>;
    return table;
  }();
  return kernels;
}

}  // namespace covey::test
