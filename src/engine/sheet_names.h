/* A file's column names come from the file. Without a header, or as the keys of a map, they are cells. */
#pragma once

#include "engine/sheet.h"

/* If the suite spells none of the file's names, and the policy hides cells, gives the sheet a shape in which they are
 * masked. */
void sheet_mask_names(Sheet *sheet);
void sheet_forget_names(Sheet *sheet);

/* The shape that the sheet's checks and results see. */
const Shape *sheet_shape(const Sheet *sheet);
