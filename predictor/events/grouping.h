/* Groups shapes into templates. Shapes that differ in one word only, which takes several values, are one template with
 * a wildcard there. The result does not depend on the order of the shapes. */
#pragma once

#include "base/map.h"

/* Adds each distinct pattern to `patterns`, and gives each shape's number among them. */
void group_shapes(const struct span *shapes, size_t count, struct names *patterns, uint32_t *pattern_of_shape);
