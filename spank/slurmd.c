/* In slurmd, as it starts. */
#include "spank/plugin.h"

#include "common/file.h"

/* slurmd's -N, as nothing else names the node here. Points into `line`. */
static const char *name_on_command_line(buffer *line)
{
    file_read("/proc/self/cmdline", 65536, line, &(struct error){0});
    for (struct span rest = buffer_span(line); rest.len;) {
        struct span word = span_cut(&rest, '\0');
        if (span_eat(&word, SPAN("-N")))
            return word.len ? word.at : rest.at;
    }
    return NULL;
}

void slurmd_started(struct arguments arguments)
{
    AUTO(free) buffer line = {0};
    report_send(report_new("node", name_on_command_line(&line)), arguments, false);
}
