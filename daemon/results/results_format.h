// The file that `export --results` writes: a JSON value on each line.
//
//   {"cubisect_export": FORMAT, "machine", "at", "after": {"trial", "run"}}
//   {"sum": "DIGEST", "row": ROW}      for each row; the digest is of the text of ROW
//   {"end": ROWS}
//
// A ROW has its members as in model/cell.h, "seen", "cells" and "texts". Each cell has its
// "trials", whose command, log and loaded files are numbers of those texts. A row is taken whole or
// not at all, so damage never leaves its passes without its failures. Files may be joined.
#pragma once

enum { EXPORT_FORMAT = 1, EXPORT_SUM_DIGITS = 16 };

#define EXPORT_HEADER "cubisect_export"
#define EXPORT_BEFORE_SUM "{\"sum\":\""
#define EXPORT_BEFORE_ROW "\",\"row\":"
