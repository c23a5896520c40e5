#pragma once

#include "covey/core/metric.hpp"
