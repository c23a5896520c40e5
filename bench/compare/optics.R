# Usage: Rscript optics.R FILE COLUMNS EPS MIN_POINTS
# FILE holds doubles, row after row. Prints the seconds of one call and its total core distance.
arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
points <- matrix(values, ncol = as.integer(arguments[2]), byrow = TRUE)
eps <- as.numeric(arguments[3])
min_points <- as.integer(arguments[4])

# Without a limit the package chooses one that makes every point a core, which is far quicker than Inf.
limit <- if (is.finite(eps)) eps else NULL
invisible(dbscan::optics(points[1:100, ], limit, min_points))
seconds <- system.time(result <- dbscan::optics(points, limit, min_points))[["elapsed"]]
cat(sprintf("%.17g", c(seconds, sum(result$coredist[is.finite(result$coredist)]))), "\n")
