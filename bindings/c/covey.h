#ifndef COVEY_H
#define COVEY_H

/* covey's C interface. Link with covey::c, or with -lcovey_c.
 *
 * There are `rows` points of `cols` values each. They lie one after another, unless the options
 * give another `layout`; centroids and means always do. The caller owns every buffer. One that is
 * marked optional may be null, and a call that fails writes to none. Labels count from 0, and noise
 * is -1. Weights are optional, one for each row: 2 acts as the row twice.
 *
 * Any number of threads may call at once. The results have the bits of the C++ calls. */

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef enum {
  COVEY_OK = 0,
  COVEY_INVALID_ARGUMENT = 1,
  COVEY_OUT_OF_MEMORY = 2,
  COVEY_OTHER_ERROR = 3
} covey_status;

/** Why this thread's last call failed, or "" if it did not. Valid until the thread's next call. */
const char* covey_last_error(void);

enum { COVEY_KMEANS_PLUS_PLUS, COVEY_RANDOM_ROWS, COVEY_FIRST_ROWS }; /* seeding */
enum { COVEY_AUTOMATIC, COVEY_LLOYD, COVEY_BOUNDS, COVEY_KD_TREE };   /* algorithm */
enum { COVEY_GAIN, COVEY_CENTROID_CHANGE, COVEY_LOSS_QUALITY };       /* stop_rule */
enum { COVEY_CONVERGED, COVEY_TOLERANCE, COVEY_ITERATION_LIMIT };     /* stop */
/** The great circle is in km, between rows of latitude and longitude in degrees. It is for DBSCAN
 * and OPTICS alone, and the Manhattan metric for k-means and prediction. */
enum { COVEY_EUCLIDEAN, COVEY_COSINE, COVEY_GREAT_CIRCLE, COVEY_MANHATTAN }; /* metric */
enum { COVEY_SILHOUETTE, COVEY_CALINSKI_HARABASZ, COVEY_DAVIES_BOULDIN };    /* criterion */
/** A value is `points[row * cols + col]` by point, and `points[col * rows + row]` by dimension. */
enum { COVEY_BY_POINT, COVEY_BY_DIMENSION }; /* layout */

/** The fields of covey::KMeansOptions, and the layout. Start from `covey_kmeans_defaults`. */
typedef struct {
  uint64_t seed;
  double tolerance;
  int32_t max_iterations;
  int32_t restarts;
  int32_t seeding;
  int32_t algorithm;
  int32_t stop_rule;
  int32_t threads;     /**< the most to use; 0 for OpenMP's default */
  int64_t sample_size; /**< the rows to train on; 0 for all */
  int64_t min_size;    /**< the fewest rows in a cluster; 0 for no limit */
  int64_t max_size;    /**< the most rows in a cluster; 0 for no limit */
  int32_t metric;
  int32_t refine; /**< not 0 to search on from the local optimum */
  int32_t layout; /**< of the points alone */
} covey_kmeans_options;

typedef struct {
  double sse;
  int32_t iterations;
  int32_t stop;
} covey_kmeans_report;

/** The scores of one k. One that is not defined, as for a single cluster, is NaN. */
typedef struct {
  int64_t clusters;
  double sse;
  double silhouette;
  double calinski_harabasz;
  double davies_bouldin;
} covey_candidate;

/** Start from `covey_density_defaults`. */
typedef struct {
  int64_t min_points; /**< the rows that make a neighbourhood dense, its own included */
  int32_t metric;
  int32_t threads;
  /* For OPTICS alone. */
  double max_eps;           /**< distances above it count as infinite */
  double eps;               /**< the radius at which to take the labels, or 0 to go by `xi` */
  double xi;                /**< the relative drop in reachability that bounds a cluster */
  int64_t min_cluster_size; /**< for `xi`; 0 for `min_points` */
  /* For both. */
  int32_t layout;
} covey_density_options;

covey_kmeans_options covey_kmeans_defaults(void);
covey_density_options covey_density_defaults(void);

/** Exact k-means. Optional inputs: `start` (clusters x cols; it may be `centroids` itself) and
 * `options`. Outputs, all optional: `centroids` (clusters x cols), `labels` (rows) and `report`. */
covey_status covey_kmeans_float(const float* points, int64_t rows, int64_t cols,
                                const float* weights, int64_t clusters, const float* start,
                                const covey_kmeans_options* options, float* centroids,
                                int32_t* labels, covey_kmeans_report* report);
covey_status covey_kmeans_double(const double* points, int64_t rows, int64_t cols,
                                 const double* weights, int64_t clusters, const double* start,
                                 const covey_kmeans_options* options, double* centroids,
                                 int32_t* labels, covey_kmeans_report* report);

/** Writes each row's nearest of the `centroids` (clusters x cols) to `labels` (rows). */
covey_status covey_predict_float(const float* points, int64_t rows, int64_t cols,
                                 const float* centroids, int64_t clusters, int32_t threads,
                                 int32_t* labels);
covey_status covey_predict_double(const double* points, int64_t rows, int64_t cols,
                                  const double* centroids, int64_t clusters, int32_t threads,
                                  int32_t* labels);

/** The same by any metric of k-means, which should be that of the fit. */
covey_status covey_predict_by_float(int32_t metric, const float* points, int64_t rows, int64_t cols,
                                    const float* centroids, int64_t clusters, int32_t threads,
                                    int32_t* labels);
covey_status covey_predict_by_double(int32_t metric, const double* points, int64_t rows,
                                     int64_t cols, const double* centroids, int64_t clusters,
                                     int32_t threads, int32_t* labels);

/** The same with the `metric`, `threads` and `layout` of the `options`, which are optional. */
covey_status covey_predict_with_float(const float* points, int64_t rows, int64_t cols,
                                      const float* centroids, int64_t clusters,
                                      const covey_kmeans_options* options, int32_t* labels);
covey_status covey_predict_with_double(const double* points, int64_t rows, int64_t cols,
                                       const double* centroids, int64_t clusters,
                                       const covey_kmeans_options* options, int32_t* labels);

/** Fits each k from `least` to `most`, and chooses one by the `criterion`. `options` is optional,
 * and so are the outputs: `candidates` (most - least + 1), the chosen number of `clusters`, their
 * `centroids` (most x cols, with zeros after them) and `labels` (rows). */
covey_status covey_choose_k_float(const float* points, int64_t rows, int64_t cols,
                                  const float* weights, int64_t least, int64_t most,
                                  int32_t criterion, const covey_kmeans_options* options,
                                  covey_candidate* candidates, int64_t* clusters, float* centroids,
                                  int32_t* labels);
covey_status covey_choose_k_double(const double* points, int64_t rows, int64_t cols,
                                   const double* weights, int64_t least, int64_t most,
                                   int32_t criterion, const covey_kmeans_options* options,
                                   covey_candidate* candidates, int64_t* clusters,
                                   double* centroids, int32_t* labels);

/** Each cluster's exact mean (clusters x cols), total weight and SSE; all are optional, and all are
 * 0 for a cluster without weight. `first_label` is that of the first cluster: 0, or 1 for labels
 * from Fortran. Rows with the label just below it are noise, and are left out. */
covey_status covey_summarize_float(const float* points, int64_t rows, int64_t cols,
                                   const float* weights, const int32_t* labels, int32_t first_label,
                                   int64_t clusters, int32_t threads, double* means,
                                   double* cluster_weights, double* sse);
covey_status covey_summarize_double(const double* points, int64_t rows, int64_t cols,
                                    const double* weights, const int32_t* labels,
                                    int32_t first_label, int64_t clusters, int32_t threads,
                                    double* means, double* cluster_weights, double* sse);

/** The same with the `threads` and `layout` of the `options`, which are optional. The SSE is
 * Euclidean whatever their metric. */
covey_status covey_summarize_with_float(const float* points, int64_t rows, int64_t cols,
                                        const float* weights, const int32_t* labels,
                                        int32_t first_label, int64_t clusters,
                                        const covey_kmeans_options* options, double* means,
                                        double* cluster_weights, double* sse);
covey_status covey_summarize_with_double(const double* points, int64_t rows, int64_t cols,
                                         const double* weights, const int32_t* labels,
                                         int32_t first_label, int64_t clusters,
                                         const covey_kmeans_options* options, double* means,
                                         double* cluster_weights, double* sse);

/** DBSCAN at the radius `eps`. `options` is optional, and so are the outputs: `labels` (rows),
 * `is_core` (rows) and the number of `clusters`. */
covey_status covey_dbscan_float(const float* points, int64_t rows, int64_t cols,
                                const float* weights, double eps,
                                const covey_density_options* options, int32_t* labels,
                                uint8_t* is_core, int64_t* clusters);
covey_status covey_dbscan_double(const double* points, int64_t rows, int64_t cols,
                                 const double* weights, double eps,
                                 const covey_density_options* options, int32_t* labels,
                                 uint8_t* is_core, int64_t* clusters);

/** OPTICS. `options` is optional, and so are the outputs. `order` has the rows as they are visited.
 * The other arrays go by row, and a row without a `predecessor` has -1. */
covey_status covey_optics_float(const float* points, int64_t rows, int64_t cols,
                                const covey_density_options* options, int32_t* order,
                                double* reachability, double* core_distance, int32_t* predecessor,
                                int32_t* labels, int64_t* clusters);
covey_status covey_optics_double(const double* points, int64_t rows, int64_t cols,
                                 const covey_density_options* options, int32_t* order,
                                 double* reachability, double* core_distance, int32_t* predecessor,
                                 int32_t* labels, int64_t* clusters);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
