/* Operators against the limits of their device. */
#ifndef REPORT_ROOFLINE_H
#define REPORT_ROOFLINE_H

#include "report/operators.h"

/* One plot for the operators with FLOPs, and one for those that only move bytes. Named operators that fit
 * neither are listed. */
void roofline_draw(struct report *report, const struct operators *operators);

#endif
