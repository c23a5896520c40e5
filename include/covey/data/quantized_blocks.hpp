#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/coarse_types.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::detail {

/// How rows are rounded to int16, and the error of the tile screen that follows.
///
/// A row is scaled to a norm under 2^15, so no product of two overflows 32 bits, and each
/// coordinate is then within 0.51 steps of its integer. So rounding moves a point x by rho |x| at
/// most, and a distance by rho (|x| + |c|) <= rho (2 |x| + distance). Evaluating
/// |x|^2 - 2 x.c + |c|^2 in float adds 5 * 2^-24 (|x| + |c|)^2, and a key's last four bits a factor
/// of 2^-20 in the distance.
struct Quantization {
  float norm;
  simd::Margin margin;

  explicit Quantization(Index dims) {
    constexpr float most = 32767;
    const float residual = 0.51F * std::sqrt(static_cast<float>(dims));
    const float norm_error = 1 + static_cast<float>(dims) * 0x1p-24F;
    norm = (most - 8 - residual) / norm_error;
    const float rho = residual * norm_error / norm;
    margin = {.relative = 1.1F * rho + 0x1p-18F,
              .linear = 2.1F * rho * most,
              .squared = 44 * 0x1p-24F * most * most};
  }
};

/// Storage for quantized rows.
class QuantizedStore {
 public:
  void make_room(Index rows, Index dims) {
    pairs_ = simd::pair_count(dims);
    values_.make_room(rows * 2 * pairs_);
    sizes_.make_room(2 * round_up(rows, 16));  // kernels read each half in whole vectors
  }

  simd::QuantizedRows from(Index first) {
    return simd::rows_from({values_.data(), sizes_.data(), &sizes_[sizes_.size() / 2], pairs_},
                           first);
  }

 private:
  Buffer<std::int16_t> values_;
  Buffer<float> sizes_;
  Index pairs_ = 0;
};

/// Storage for coarse rows.
class CoarseStore {
 public:
  void make_room(Index rows, Index dims) {
    words_.make_room(rows * simd::coarse_words(dims));
    sizes_.make_room(3 * rows);
  }

  void clear() {
    words_.fill(0);
    sizes_.fill(0);
  }

  [[nodiscard]] simd::CoarseRows view() {
    const Index rows = sizes_.size() / 3;
    return {words_.data(), sizes_.data(), &sizes_[rows], &sizes_[2 * rows]};
  }

 private:
  Buffer<std::int32_t> words_;
  Buffer<float> sizes_;
};

using simd::max_block_rows;

/// A dataset as blocks of int16 rows that fit in a core's cache.
template <Scalar T>
class QuantizedBlocks {
 public:
  /// If rows are to be `reread`, a block of resident ones is rounded on first use and stored, at
  /// two bytes a value. Otherwise it is rounded on every use.
  QuantizedBlocks(const Dataset<T>& data, const Frame<T>& frame, bool reread)
      : data_(data), frame_(frame), quantization_(data.cols()), scratch_(data.threads()) {
    const Index fitting = std::clamp<Index>((Index{1} << 18U) / data.cols(), 256, max_block_rows);
    const Index share = divide_up(data.rows(), data.threads() > 1 ? 4 * data.threads() : 1);
    block_rows_ = round_up(std::min(fitting, share), 16);
    if (reread && !data.is_streamed()) {
      store_.make_room(data.rows(), data.cols());
      stored_.resize(divide_up(data.rows(), block_rows_));
    } else if (reread && data.source().reader() != nullptr) {
      byte_norms_.make_room(data.rows());  // only a reader of bytes touches them
      has_byte_norms_.resize(divide_up(data.rows(), block_rows_));
    }
  }

  [[nodiscard]] Index block_rows() const { return block_rows_; }

  /// Calls `body(block, worker)` for each block, in parallel.
  void for_each(FunctionRef<void(Range, int)> body) const {
    parallel_blocks(data_.rows(), block_rows_, data_.threads(), body);
  }

  /// The rows of a block, valid until this worker asks for another.
  simd::QuantizedRows rows(Range block, int worker) {
    if (stored_.empty()) return quantize(block, room(worker));
    const simd::QuantizedRows rows = store_.from(block.first);
    char& stored = stored_[block.first / block_rows_];
    if (stored != 0) return rows;
    stored = 1;
    return quantize(block, rows);
  }

  /// The same, but only the `needed` rows, which are in order, are sure to be there.
  simd::QuantizedRows rows(Range block, int worker, simd::RowList needed) {
    if (!stored_.empty()) return rows(block, worker);
    const simd::QuantizedRows out = room(worker);
    if (reader_quantizes(block, needed, out)) return out;
    if (4 * needed.count > 3 * block.size()) return quantize(block, out);
    Index listed[max_block_rows];
    for (Index i = 0; i < needed.count; ++i) listed[i] = block.first + needed.rows[i];
    data_.visit(std::span(listed, needed.count), [&](Index first, simd::Rows<T> piece) {
      // A piece is rounded into the places from its first row's on, and then spread from its end.
      const simd::QuantizedRows packed = rows_from(out, needed.rows[first]);
      data_.row_kernels().quantize(piece, frame_.map(), quantization_.norm, packed);
      for (Index i = piece.count; i-- > 1;) {
        const Index row = needed.rows[first + i];
        std::memmove(rows_from(out, row).values, rows_from(packed, i).values, 4 * out.pairs);
        out.steps[row] = packed.steps[i];
        out.squared_norms[row] = packed.squared_norms[i];
      }
    });
    return out;
  }

 private:
  simd::QuantizedRows room(int worker) {
    scratch_[worker].make_room(block_rows_, data_.cols());
    return scratch_[worker].from(0);
  }

  bool reader_quantizes(Range block, simd::RowList rows, simd::QuantizedRows out) {
    const RowReader<T>* reader = data_.source().reader();
    simd::ByteMemory memory = {nullptr, false};
    if (!has_byte_norms_.empty()) {
      char& is_filled = has_byte_norms_[block.first / block_rows_];
      memory = {&byte_norms_[block.first], is_filled != 0};
      if (rows.count == block.size()) is_filled = 1;
    }
    return reader != nullptr && reader->quantize({data_.kernels(), block.first, rows, frame_.map(),
                                                  quantization_.norm, memory, out});
  }

  simd::QuantizedRows quantize(Range block, simd::QuantizedRows out) {
    if (reader_quantizes(block, simd::first_rows(block.size()), out)) return out;
    data_.visit(block, [&](Index first, simd::Rows<T> piece) {
      data_.row_kernels().quantize(piece, frame_.map(), quantization_.norm, rows_from(out, first));
    });
    return out;
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Quantization quantization_;
  Index block_rows_;
  QuantizedStore store_;
  std::vector<char> stored_;
  Buffer<float> byte_norms_;
  std::vector<char> has_byte_norms_;  // by block
  PerWorker<QuantizedStore> scratch_;
};

}  // namespace covey::detail
