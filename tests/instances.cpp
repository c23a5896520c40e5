#include "instances.hpp"

COVEY_INSTANCES(template)
