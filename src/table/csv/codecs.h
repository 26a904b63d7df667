/* The libraries that undo compression, behind one interface. */
#ifndef CR_TABLE_CSV_CODECS_H
#define CR_TABLE_CSV_CODECS_H

#include "base/text.h"

enum { CR_MAGIC_BYTES = 10 };

typedef struct {
    char *in, *out;
    uint32_t in_size, out_size;
} cr_flow;

typedef enum {
    CR_MEMBER_GOES_ON,
    CR_MEMBER_ENDED,
    CR_MEMBER_LACKS_MEMORY,
    CR_MEMBER_NEEDS_LONG_WINDOW,
    CR_MEMBER_DAMAGED,
} cr_member_state;

/* A file is one or more members, which some formats call frames or streams. */
typedef struct {
    const char *name;
    size_t state_bytes; /* The state starts as zeros. */
    /* Before each member. False if there is no memory. */
    bool (*begin)(void *state);
    /* Leaves in the flow's sizes what it has not used of each. */
    cr_member_state (*step)(void *state, cr_flow *flow);
    /* Frees what the state points to; may be NULL. */
    void (*release)(void *state);
} cr_codec;

/* The codec for a file with these first CR_MAGIC_BYTES, or NULL if it is not compressed. */
const cr_codec *cr_codec_for(cr_text start);

#endif
