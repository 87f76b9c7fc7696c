// A page as one file that holds its own style, data and scripts, and can load nothing else.
#pragma once

#include <glib.h>

// The title is markup, so it must not come from the user. Data is appended to the result.
GString *html_begin(const char *title, const char *style, const char *body);

// Adds the scripts, which end with nullptr, and writes the page. Exits if it cannot.
void html_write(GString *html, const char *const *scripts, const char *path);

// Exits if writing the page would destroy the input. Either may be nullptr.
void html_protect_input(const char *input, const char *page);
