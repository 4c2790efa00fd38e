/* Users' text in GitHub's Markdown. It stays text: it makes no markup, link, mention or line break. */
#ifndef WRITE_MARKDOWN_H
#define WRITE_MARKDOWN_H

#include "base/buf.h"

/* Adds the text, with each word that could be taken for markup as code. */
void markdown_add_text(struct buf *out, struct str text, bool in_table);

#endif
