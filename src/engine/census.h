#pragma once

#include "engine/fold.h"

Fold *fold_census_new(Metric *metric, guint workers, size_t allowance);
