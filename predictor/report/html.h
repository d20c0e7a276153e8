/* Builds a page in a buffer. A page is one file that runs no script and loads nothing, in light or dark as the reader's
 * system has it. */
#pragma once

#include "common/text.h"

void html_begin(buffer *page, const char *title);

/* These take any text, which stays text. `tag` is the caller's own, and may have attributes. */
void html_text(buffer *page, const char *text);
void html_element(buffer *page, const char *tag, const char *text);
