#include "base/program.h"

#include "common/file.h"

#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* In a process group of its own, with none of our signal settings or descriptors. Returns 0 or an errno. */
static int spawn(const char *const *argv, int input, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int problem = posix_spawnp(pid, argv[0], &files, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

bool program_run(const char *const *argv, struct span input, usec patience, struct error *err)
{
    /* A file in memory, unlike a pipe, cannot block us if the program never reads it. */
    AUTO(close) int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd < 0 || pwrite(fd, input.at, input.len, 0) != (ssize_t)input.len)
        return FAIL(err, "cannot prepare the input of %s: %m", argv[0]);
    pid_t pid;
    int status = 0, problem = spawn(argv, fd, &pid);
    if (problem)
        return FAIL(err, "cannot run %s: %s", argv[0], strerror(problem));
    usec deadline = clock_steady() + patience;
    for (useconds_t nap = 500; waitpid(pid, &status, WNOHANG) == 0; nap = MIN(2 * nap, 50000)) {
        if (clock_steady() > deadline) {
            kill(-pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return FAIL(err, "%s was killed after %s", argv[0], duration_text(patience).text);
        }
        usleep(nap);
    }
    if (WIFSIGNALED(status))
        return FAIL(err, "%s died of signal %d", argv[0], WTERMSIG(status));
    return WEXITSTATUS(status) == 0 || FAIL(err, "%s exited with %d", argv[0], WEXITSTATUS(status));
}
