#include "covey/kmeans.hpp"

#include "boundary.hpp"
#include "covey/choose_k.hpp"
#include "covey/metrics.hpp"

namespace covey::c {
namespace {

static_assert(COVEY_CONVERGED == static_cast<int>(Stop::converged) &&
              COVEY_TOLERANCE == static_cast<int>(Stop::tolerance) &&
              COVEY_ITERATION_LIMIT == static_cast<int>(Stop::iteration_limit));

covey_kmeans_options or_defaults(const covey_kmeans_options* options) {
  return options != nullptr ? *options : covey_kmeans_defaults();
}

/// The options of a call that takes these as arguments.
covey_kmeans_options options_of(std::int32_t threads, std::int32_t metric = COVEY_EUCLIDEAN) {
  covey_kmeans_options options = covey_kmeans_defaults();
  options.threads = threads;
  options.metric = metric;
  return options;
}

KMeansOptions kmeans_options(Index clusters, const covey_kmeans_options& given) {
  KMeansOptions options;
  options.clusters = clusters;
  options.seed = given.seed;
  options.tolerance = given.tolerance;
  options.max_iterations = given.max_iterations;
  options.restarts = given.restarts;
  options.seeding =
      chosen("seeding", given.seeding,
             std::array{Seeding::kmeans_plus_plus, Seeding::random_rows, Seeding::first_rows});
  options.algorithm = chosen(
      "algorithm", given.algorithm,
      std::array{Algorithm::automatic, Algorithm::lloyd, Algorithm::bounds, Algorithm::kd_tree});
  options.stop_rule =
      chosen("stop_rule", given.stop_rule,
             std::array{StopRule::gain, StopRule::centroid_change, StopRule::loss_quality});
  options.threads = given.threads;
  options.sample_size = given.sample_size;
  options.min_size = given.min_size;
  options.max_size = given.max_size;
  options.metric = metric_of(given.metric);
  options.refine = given.refine != 0;
  return options;
}

template <Scalar T>
covey_status run_kmeans(const T* points, Index rows, Index cols, const T* weights, Index clusters,
                        const T* start, const covey_kmeans_options& given, T* centroids,
                        Label* labels, covey_kmeans_report* report) {
  return guarded([&] {
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    const KMeans<T> kmeans(kmeans_options(clusters, given));
    const Clustering<T> fit = start != nullptr ? kmeans.fit_from(Points<T>(start, clusters, cols),
                                                                 view, optional_span(weights, rows))
                                               : kmeans.fit(view, optional_span(weights, rows));
    copy_if_wanted(fit.centroids, centroids);
    copy_if_wanted(fit.labels, labels);
    if (report != nullptr) *report = {fit.sse, fit.iterations, static_cast<int>(fit.stop)};
  });
}

template <Scalar T>
covey_status run_choose_k(const T* points, Index rows, Index cols, const T* weights, Index least,
                          Index most, std::int32_t criterion, const covey_kmeans_options& given,
                          covey_candidate* candidates, Index* clusters, T* centroids,
                          Label* labels) {
  return guarded([&] {
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    const ChooseKOptions sweep = {
        .least = least,
        .most = most,
        .criterion = chosen("criterion", criterion,
                            std::array{Criterion::silhouette, Criterion::calinski_harabasz,
                                       Criterion::davies_bouldin}),
        .kmeans = kmeans_options(0, given)};
    const Choice<T> choice = choose_k(view, sweep, optional_span(weights, rows));
    for (const Candidate<T>& one : choice.candidates) {
      if (candidates == nullptr) break;
      *candidates++ = {one.clusters, one.sse, one.silhouette, one.calinski_harabasz,
                       one.davies_bouldin};
    }
    if (clusters != nullptr) *clusters = choice.clusters;
    if (centroids != nullptr) std::fill_n(centroids, most * cols, 0);
    copy_if_wanted(choice.best.centroids, centroids);
    copy_if_wanted(choice.best.labels, labels);
  });
}

template <Scalar T>
covey_status run_predict(const T* points, Index rows, Index cols, const T* centroids,
                         Index clusters, const covey_kmeans_options& given, Label* labels) {
  return guarded([&] {
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    detail::require(labels != nullptr || rows == 0, "labels is a null pointer");
    const Codebook<T> codebook(checked_view("centroids", centroids, clusters, cols, COVEY_BY_POINT),
                               metric_of(given.metric), given.threads);
    copy_if_wanted(codebook.nearest(view), labels);
  });
}

template <Scalar T>
covey_status run_summarize(const T* points, Index rows, Index cols, const T* weights,
                           const Label* labels, Label first_label, Index clusters,
                           const covey_kmeans_options& given, double* means,
                           double* cluster_weights, double* sse) {
  return guarded([&] {
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    detail::require(labels != nullptr, "labels is a null pointer");
    detail::require(first_label == 0 || first_label == 1, "first_label is ", first_label,
                    "; it must be 0 or 1");
    detail::require(clusters >= 1, "clusters is ", clusters, "; it must be 1 or more");
    const Label* stray = std::find_if(labels, labels + rows, [&](Index label) {
      return label - first_label < noise || label - first_label >= clusters;
    });
    if (stray != labels + rows) {
      detail::refuse("labels has ", *stray, " at row ", stray - labels, "; labels must be from ",
                     first_label - 1, " to ", clusters - 1 + first_label);
    }
    const Summary<> summary = summarize(view, optional_span(labels, rows),
                                        optional_span(weights, rows), {.threads = given.threads});

    const auto spread = [&](const double* from, Index width, double* to) {
      if (to == nullptr) return;
      Index next = std::count(summary.labels.begin(), summary.labels.end(), first_label - 1);
      for (Index cluster = 0; cluster < clusters; ++cluster, to += width) {
        if (next < summary.clusters() && summary.labels[next] == cluster + first_label) {
          std::copy_n(from + width * next++, width, to);
        } else {
          std::fill_n(to, width, 0);
        }
      }
    };
    spread(summary.means.data(), cols, means);
    spread(summary.weights.data(), 1, cluster_weights);
    spread(summary.sse.data(), 1, sse);
  });
}

}  // namespace
}  // namespace covey::c

covey_kmeans_options covey_kmeans_defaults() {
  const covey::KMeansOptions options;
  return {.seed = options.seed,
          .tolerance = options.tolerance,
          .max_iterations = options.max_iterations,
          .restarts = options.restarts,
          .seeding = COVEY_KMEANS_PLUS_PLUS,
          .algorithm = COVEY_AUTOMATIC,
          .stop_rule = COVEY_GAIN,
          .threads = options.threads,
          .sample_size = options.sample_size,
          .min_size = options.min_size,
          .max_size = options.max_size,
          .metric = COVEY_EUCLIDEAN,
          .refine = 0,
          .layout = COVEY_BY_POINT};
}

covey_status covey_kmeans_float(const float* points, int64_t rows, int64_t cols,
                                const float* weights, int64_t clusters, const float* start,
                                const covey_kmeans_options* options, float* centroids,
                                int32_t* labels, covey_kmeans_report* report) {
  return covey::c::run_kmeans(points, rows, cols, weights, clusters, start,
                              covey::c::or_defaults(options), centroids, labels, report);
}

covey_status covey_kmeans_double(const double* points, int64_t rows, int64_t cols,
                                 const double* weights, int64_t clusters, const double* start,
                                 const covey_kmeans_options* options, double* centroids,
                                 int32_t* labels, covey_kmeans_report* report) {
  return covey::c::run_kmeans(points, rows, cols, weights, clusters, start,
                              covey::c::or_defaults(options), centroids, labels, report);
}

covey_status covey_predict_float(const float* points, int64_t rows, int64_t cols,
                                 const float* centroids, int64_t clusters, int32_t threads,
                                 int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::options_of(threads), labels);
}

covey_status covey_predict_double(const double* points, int64_t rows, int64_t cols,
                                  const double* centroids, int64_t clusters, int32_t threads,
                                  int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::options_of(threads), labels);
}

covey_status covey_predict_by_float(int32_t metric, const float* points, int64_t rows, int64_t cols,
                                    const float* centroids, int64_t clusters, int32_t threads,
                                    int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::options_of(threads, metric), labels);
}

covey_status covey_predict_by_double(int32_t metric, const double* points, int64_t rows,
                                     int64_t cols, const double* centroids, int64_t clusters,
                                     int32_t threads, int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::options_of(threads, metric), labels);
}

covey_status covey_predict_with_float(const float* points, int64_t rows, int64_t cols,
                                      const float* centroids, int64_t clusters,
                                      const covey_kmeans_options* options, int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::or_defaults(options), labels);
}

covey_status covey_predict_with_double(const double* points, int64_t rows, int64_t cols,
                                       const double* centroids, int64_t clusters,
                                       const covey_kmeans_options* options, int32_t* labels) {
  return covey::c::run_predict(points, rows, cols, centroids, clusters,
                               covey::c::or_defaults(options), labels);
}

covey_status covey_choose_k_float(const float* points, int64_t rows, int64_t cols,
                                  const float* weights, int64_t least, int64_t most,
                                  int32_t criterion, const covey_kmeans_options* options,
                                  covey_candidate* candidates, int64_t* clusters, float* centroids,
                                  int32_t* labels) {
  return covey::c::run_choose_k(points, rows, cols, weights, least, most, criterion,
                                covey::c::or_defaults(options), candidates, clusters, centroids,
                                labels);
}

covey_status covey_choose_k_double(const double* points, int64_t rows, int64_t cols,
                                   const double* weights, int64_t least, int64_t most,
                                   int32_t criterion, const covey_kmeans_options* options,
                                   covey_candidate* candidates, int64_t* clusters,
                                   double* centroids, int32_t* labels) {
  return covey::c::run_choose_k(points, rows, cols, weights, least, most, criterion,
                                covey::c::or_defaults(options), candidates, clusters, centroids,
                                labels);
}

covey_status covey_summarize_float(const float* points, int64_t rows, int64_t cols,
                                   const float* weights, const int32_t* labels, int32_t first_label,
                                   int64_t clusters, int32_t threads, double* means,
                                   double* cluster_weights, double* sse) {
  return covey::c::run_summarize(points, rows, cols, weights, labels, first_label, clusters,
                                 covey::c::options_of(threads), means, cluster_weights, sse);
}

covey_status covey_summarize_double(const double* points, int64_t rows, int64_t cols,
                                    const double* weights, const int32_t* labels,
                                    int32_t first_label, int64_t clusters, int32_t threads,
                                    double* means, double* cluster_weights, double* sse) {
  return covey::c::run_summarize(points, rows, cols, weights, labels, first_label, clusters,
                                 covey::c::options_of(threads), means, cluster_weights, sse);
}

covey_status covey_summarize_with_float(const float* points, int64_t rows, int64_t cols,
                                        const float* weights, const int32_t* labels,
                                        int32_t first_label, int64_t clusters,
                                        const covey_kmeans_options* options, double* means,
                                        double* cluster_weights, double* sse) {
  return covey::c::run_summarize(points, rows, cols, weights, labels, first_label, clusters,
                                 covey::c::or_defaults(options), means, cluster_weights, sse);
}

covey_status covey_summarize_with_double(const double* points, int64_t rows, int64_t cols,
                                         const double* weights, const int32_t* labels,
                                         int32_t first_label, int64_t clusters,
                                         const covey_kmeans_options* options, double* means,
                                         double* cluster_weights, double* sse) {
  return covey::c::run_summarize(points, rows, cols, weights, labels, first_label, clusters,
                                 covey::c::or_defaults(options), means, cluster_weights, sse);
}
