/* What kernels.c takes from the products.c of its own vector width. */
#pragma once

#include "decoder/kernels.h"
#include "decoder/lanes.h"
#include "decoder/narrow.h"

void OWN(multiply)(const struct product *product);
void OWN(multiply_narrow)(const struct product *product, const void *matrix);
