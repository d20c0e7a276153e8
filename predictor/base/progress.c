#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

void progress_start(struct progress *progress, const char *what, size_t total)
{
    *progress = (struct progress){what, total, 0, clock_steady(), 0, PTHREAD_MUTEX_INITIALIZER};
}

static void show(const struct progress *progress, usec now, double loss, bool terminal)
{
    usec left = (now - progress->started) / (usec)progress->done * (usec)(progress->total - progress->done);
    fprintf(stderr, "%s%s: step %zu of %zu", terminal ? "\r\033[K" : "", progress->what, progress->done,
            progress->total);
    if (!isnan(loss))
        fprintf(stderr, ", loss %.3f", loss);
    fprintf(stderr, ", %s left%s", duration_text(left).text, terminal && progress->done < progress->total ? "" : "\n");
}

void progress_skip(struct progress *progress, size_t count)
{
    pthread_mutex_lock(&progress->lock);
    progress->total -= count;
    pthread_mutex_unlock(&progress->lock);
}

void progress_advance(struct progress *progress, double loss)
{
    pthread_mutex_lock(&progress->lock);
    usec now = clock_steady(), since = now - progress->shown;
    bool edge = ++progress->done == progress->total || progress->done == 1;
    if (edge || since > SECOND / 4) {
        bool terminal = isatty(STDERR_FILENO);
        if (edge || terminal || since > 10 * SECOND) {
            show(progress, now, loss, terminal);
            progress->shown = now;
        }
    }
    pthread_mutex_unlock(&progress->lock);
}
