!> Clustering of x(d, n), one point in each column, or of x(n, d) in the layout covey_by_dimension.
!> Labels and point numbers count from 1, and noise is 0. Any number of threads may call at once.
module covey
  use covey_base, only: &
    covey_ok, covey_invalid_argument, covey_out_of_memory, covey_other_error, covey_noise, &
    covey_kmeans_plus_plus, covey_random_rows, covey_first_rows, &
    covey_automatic, covey_lloyd, covey_bounds, covey_kd_tree, &
    covey_gain, covey_centroid_change, covey_loss_quality, &
    covey_converged, covey_tolerance, covey_iteration_limit, &
    covey_euclidean, covey_cosine, covey_great_circle, covey_manhattan, &
    covey_by_point, covey_by_dimension, &
    covey_silhouette, covey_calinski_harabasz, covey_davies_bouldin, covey_candidate, &
    covey_kmeans_options, covey_kmeans_defaults, covey_kmeans_report, &
    covey_density_options, covey_density_defaults
  use covey_float
  use covey_double
  implicit none
end module
