// Every kernel, for the instruction set whose vectors and primitives precede this file.

// clang-format off
#include "covey/simd/vector.inl"
#include "covey/simd/margin.inl"
#include "covey/simd/selection.inl"
#include "covey/simd/distance.inl"
#include "covey/simd/directions.inl"
#include "covey/simd/sums.inl"
#include "covey/simd/quantize.inl"
#include "covey/simd/tile_product.inl"
#include "covey/simd/tiles.inl"
#include "covey/simd/coarse.inl"
#include "covey/simd/bounds.inl"
#include "covey/simd/lists.inl"
#include "covey/simd/transpose.inl"
#include "covey/simd/few.inl"
#include "covey/simd/split.inl"
#include "covey/simd/tree.inl"
// clang-format on

template <class T>
inline constexpr RowKernels<T> row_kernels = {
    magnitudes<T>,     distance<T, T>,      rough_distance<T>, label_distances<T, T>,
    distances_to<T>,   move_rows<T>,        quantize<T>,       to_columns<T>,
    nearest_of_few<T>, score_few_trials<T>, scale_row<T>};

inline constexpr Kernels kernels = {
    .sums = {fold, mean},
    .tiles = {pack_slot, scan, slots_within, measure_slots, loosen, open_rows, rows_open_to,
              score_trials},
    .coarse = coarse_kernels<>(),
    .few = {follow_leads, record_leads},
    .lists = {nearest, keep_undominated, measure_points, score_trial, choose_sides, split,
              interval},
    .trees = {leaves_near, leaves_won, guess_nearest, nearest_points},
    .lanes = lanes,
};
