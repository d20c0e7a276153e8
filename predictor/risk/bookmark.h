/* Lets a long training stop, at SIGTERM or by any other death, and go on later to the same result. Each member's place
 * is a file in the state directory, beside one that says where the history ended when the training began. */
#pragma once

#include "base/random.h"
#include "common/config.h"
#include "decoder/optimizer.h"

/* The mean next-event loss over the first and the last tenth of the steps. */
struct learning_curve {
    float first, last;
};

enum { MAX_MEMBERS = 4 };

struct bookmark {
    const struct config *config;
    size_t member;
    uint64_t key; /* of all that the training depends on; a file with another is ignored */
    usec until, saved;
    struct optimizer *optimizer;
    /* The place: */
    size_t step;
    struct random random;
    struct learning_curve curve;
};

/* While this is on, SIGTERM makes the next bookmark_keep save and fail. */
void bookmarks_catch_stop(bool on);
bool bookmarks_stopped(void);

/* Moves the bookmark and its optimiser to the saved place, if there is one. */
void bookmark_resume(struct bookmark *bookmark);
/* To be called after each step. It saves now and then. */
bool bookmark_keep(struct bookmark *bookmark, struct error *err);

/* The end of the history of an unfinished training of the last week, or FOREVER. */
usec bookmarks_until(const struct config *config);
void bookmarks_remove(const struct config *config);
