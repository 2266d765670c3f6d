// Writing a page. Links are relative, so the site works below any path and as files.
#pragma once

#include "web/address.h"
#include "web/request.h"

typedef struct {
  GString *html;
  Request *request;
  gboolean exported;
  char *root;          // the relative path from this page to the front page
  GStringChunk *texts; // owns the texts that the functions below return
  const char *title;   // NULL on the front page
  unsigned refresh;    // seconds; only while something runs
} Page;

Page *page_new(Request *request);

// Frees the page, and gives it as a whole document. `api` is the address of its JSON, or NULL.
char *page_finish(Page *page, const char *api);

// The only way that text reaches a page: the format is markup, and every argument is escaped.
void put(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same, with each {NAME} in `markup` replaced by that member of `object`: a text or an integer.
void put_members(Page *page, const json_t *object, const char *markup);

// Takes `text`, and keeps it until the page is finished.
const char *page_keep(Page *page, char *text);

// What to put in an href to reach an address.
const char *page_href(Page *page, const char *address);
#define HREF(page, ...) page_href(page, page_keep(page, address_of(__VA_ARGS__)))
const char *page_cell_href(Page *page, gint64 cell);

// "NAME" or "NAME:VARIANT".
const char *page_name(Page *page, const char *probe, const char *variant);

// That name as a link to the probe's page, from the members `probe` and `variant`.
void put_probe_link(Page *page, const json_t *item);

// A time in ISO 8601, shown in the server's zone.
void put_time(Page *page, const char *time);

// A word in a pill, with the word as its class.
void put_status(Page *page, const char *word);

// The strings of an array member as a list, if there are any.
void put_lines(Page *page, const char *class, const json_t *object, const char *key);

void put_option(Page *page, const char *value, const char *label, const char *chosen);

static inline const char *plural(gint64 count) { return count == 1 ? "" : "s"; }
