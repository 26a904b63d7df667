/* A linear model that learns one row at a time. */
#ifndef CREDO_ONLINE_H
#define CREDO_ONLINE_H

#include <credo/base.h>

typedef struct credo_online credo_online; /* One thread at a time. */

#endif
