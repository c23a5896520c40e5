#pragma once

#include <cmath>
#include <span>

#include "covey/backend/gpu/chunks.hpp"
#include "covey/backend/gpu/programs.hpp"
#include "covey/data/frame.hpp"

namespace covey::detail::gpu {

/// The form in which a screen sees rows: floats in a frame, or those rounded to 16 bits and cut
/// into limbs for tensor cores.
struct ImageForm {
  Index dims;
  bool in_limbs;

  /// Of one image.
  [[nodiscard]] Index quads() const {
    return in_limbs ? 8 * divide_up(dims, 64) : divide_up(dims, 4);
  }
  [[nodiscard]] Index bytes() const { return quads() * bytes_of<Quad> + bytes_of<Size>; }

  /// How far rounding to whole numbers can move an image.
  [[nodiscard]] float residual() const { return 0.51F * std::sqrt(static_cast<float>(dims)); }

  /// What rows are scaled to. Then no number passes 127 * 257, the most that two signed limbs hold.
  [[nodiscard]] float limb_norm() const { return 32600 - residual(); }

  /// The error of measuring |x|^2 + |c|^2 - 2 x.c between the images x and c, with u = 2^-24.
  ///
  /// Let t be |x - c|, so that |c| <= |x| + t. An image lies within rho times its norm of its
  /// point, which changes the distance by at most rho (2 |x| + t). The arithmetic errs by at most
  /// gamma (|x| + |c|)^2 <= gamma (8 |x|^2 + 2 t^2): up to 6 u comes from the norms and the last
  /// steps, and in float 2 x.c adds 2 dims u / (1 - dims u) |x| |c|, where dims u <= 1 / 4. As
  /// gamma < 0.2, 1 / sqrt(1 - 2 gamma) <= 1 + 2 gamma. 2^-18 covers a key's last three bits, and
  /// the rounding of the bounds themselves.
  [[nodiscard]] simd::Margin margin() const {
    const float rho = 0x1.8p-24F + (in_limbs ? residual() / (limb_norm() - residual()) : 0);
    const float gamma = (6 + (in_limbs ? 0 : 0.7F * static_cast<float>(dims))) * 0x1p-24F;
    return {.relative = 2 * gamma + 1.5F * rho + 0x1p-18F,
            .linear = 2.1F * rho,
            .squared = 8.1F * gamma};
  }
};

/// Room for images.
struct Images {
  Array<Quad> quads;
  Array<Size> sizes;

  Images(Queue& queue, ImageForm form, Index count)
      : quads(queue, count * form.quads()), sizes(queue, count) {}
};

/// Makes images on a device.
template <Scalar T>
class Imager {
 public:
  static Needs needs(ImageForm form) { return {.fixed = form.dims * Index{sizeof(T)}}; }

  Imager(Queue& queue, const Frame<T>& frame, ImageForm form)
      : queue_(queue),
        form_(form),
        scale_(frame.map().scale),
        origin_(queue, std::span(frame.map().origin, form.dims)) {}

  [[nodiscard]] ImageForm form() const { return form_; }
  [[nodiscard]] double scale() const { return scale_; }

  /// Of the `count` rows that `order` lists or, with `none`, of the first.
  void make(Address points, Index start, Index count, Address order, const Array<Quad>& quads,
            const Array<Size>& sizes) const {
    if (form_.in_limbs) {
      queue_.launch(rows_program<T>, "limb_images", count, points, start, count, form_.dims, order,
                    origin_.address(), scale_, double{form_.limb_norm()}, quads.address(),
                    sizes.address());
    } else {
      queue_.launch(rows_program<T>, "float_images", count, points, start, count, form_.dims, order,
                    origin_.address(), scale_, quads.address(), sizes.address());
    }
  }

  void make(Address points, Index count, Address order, const Images& images) const {
    make(points, 0, count, order, images.quads, images.sizes);
  }

 private:
  Queue& queue_;
  ImageForm form_;
  double scale_;
  Array<T> origin_;
};

}  // namespace covey::detail::gpu
