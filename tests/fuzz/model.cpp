// The bytes as a model file, which is then written again and applied to a table.

#include "model.hpp"

#include "support.hpp"

namespace covey::fuzz {

void run(std::string_view bytes) {
  cli::Model model;
  if (!succeeds([&] { model = cli::read_model(File(".json", bytes).path()); })) return;
  expect(model.is_double ? model.centroids.allFinite() : model.centroids.cast<float>().allFinite(),
         "the centroids are finite");
  const std::string text = format_model(model);
  expect(format_model(cli::read_model(File(".json", text).path())) == text, "it reads back");

  cli::TableOptions options;
  options.missing = model.missing;
  succeeds([&] { read_points(File(".csv", "x,kind\n1.5,a\n-1,b\n3,c\n"), options, {}, model); });
}

}  // namespace covey::fuzz
