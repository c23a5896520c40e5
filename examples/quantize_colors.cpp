// Redraws a photograph with a palette of a few colours: the centroids of its pixels.

#include <stb_image.h>
#include <stb_image_write.h>

#include <cmath>
#include <covey/covey.hpp>
#include <covey/npy.hpp>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

int main(int argc, char** argv) try {
  const covey::Index colors = argc == 4 ? std::strtol(argv[3], nullptr, 10) : 16;
  if (argc < 3 || argc > 4 || colors < 1) {
    std::cerr << "Usage: covey_quantize_colors PHOTO.jpg|png RESULT.png [COLOURS]\n";
    return 2;
  }
  const std::string photo = argv[1];
  const std::string result = argv[2];
  if (std::error_code ignored; std::filesystem::equivalent(photo, result, ignored)) {
    throw std::runtime_error("the result would replace " + photo);
  }

  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(photo.c_str(), &width, &height, nullptr, 3), stbi_image_free);
  if (!bytes) throw std::runtime_error("cannot read " + photo + ": " + stbi_failure_reason());
  Eigen::Map<covey::Matrix<stbi_uc>> pixels(bytes.get(), covey::Index{width} * height, 3);

  const covey::Matrix<float> points = pixels.cast<float>();
  const auto fit = covey::KMeans<float>({.clusters = colors}).fit(points);
  const covey::Matrix<stbi_uc> palette = fit.centroids.array().round().cast<stbi_uc>();
  pixels = palette(fit.labels, Eigen::seqN(0, 3));

  std::string png;  // stb's own file output does not notice a full disk.
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &png, width, height, 3, bytes.get(), 0) == 0) {
    throw std::runtime_error("cannot encode " + result);
  }
  covey::AtomicOutputFile file(result);
  file.write(png.data(), std::ssize(png));
  file.commit();

  const double mean_square =
      (pixels.cast<double>() - points.cast<double>()).array().square().mean();
  std::cout << pixels.rows() << " pixels in " << colors << " colours, after " << fit.iterations
            << " iterations\nPSNR " << 10 * std::log10(255 * 255 / mean_square) << " dB\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
