#pragma once

// Everything that needs only Eigen and OpenMP.

#include "covey/backend/cpu.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/choose_k.hpp"
#include "covey/density.hpp"
#include "covey/kmeans.hpp"
#include "covey/metrics.hpp"
#include "covey/mini_batch.hpp"
#include "covey/online_vq.hpp"
#include "covey/sharding.hpp"
