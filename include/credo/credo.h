/* credo: exact Bayesian learning on tables. This header includes the whole API.
 *
 * The library never prints, exits or aborts, and ignores the process's locale. Text is UTF-8.
 * A call that creates a handle sets `*out` to NULL on failure. Every *_free() accepts NULL.
 * In an options struct, zero is each field's default and a NULL struct means all defaults. */
#ifndef CREDO_CREDO_H
#define CREDO_CREDO_H

#include <credo/base.h>
#include <credo/choice.h>
#include <credo/cluster.h>
#include <credo/model.h>
#include <credo/online.h>
#include <credo/output.h>
#include <credo/path.h>
#include <credo/rate.h>
#include <credo/result.h>
#include <credo/table.h>

#endif
