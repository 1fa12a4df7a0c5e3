/* csv.h - Writes RFC 4180 CSV that is safe to open in a spreadsheet. */
#pragma once

#include <glib.h>

#define CSV_MEDIA_TYPE "text/csv"

/* Appends one line; a NULL cell is empty. Text that a spreadsheet would take for a formula gets an
 * apostrophe before it. So does a negative number. */
void csv_append_row(GString *out, const char *const *cells, size_t n_cells);
