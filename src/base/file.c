/* Output is written to a file with no name, so a process that dies leaves nothing behind. */
#include "base/error.h"
#include "base/memory.h"

#include <credo/output.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct credo_file {
    cr_arena arena;
    const char *shown;  /* For messages. */
    const char *target; /* What the commit replaces; NULL if written directly. */
    const char *folder, *temporary;
    int fd;
    bool named; /* `temporary` exists. */
    bool synced;
};

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static credo_status open_replacement(credo_file *file, const char *path,
                                     const struct stat *existing, credo_error *err) {
    if (existing && access(path, W_OK) != 0) return cr_fail_errno(err, "write", path);
    char *resolved = existing ? realpath(path, NULL) : NULL; /* Keep a symbolic link a link. */
    if (existing && !resolved) return cr_fail_errno(err, "write", path);
    file->target = cr_arena_string(&file->arena, resolved ? resolved : path);
    free(resolved);
    char *folder = cr_arena_string(&file->arena, file->target);
    if (file->arena.failed) return cr_no_memory(err);
    file->folder = dirname(folder);
    file->temporary = cr_arena_printf(&file->arena, "%s/.credo-%ld-%p.tmp", file->folder,
                                      (long)getpid(), (void *)file);
    if (file->arena.failed) return cr_no_memory(err);

    mode_t mode = existing ? existing->st_mode & 0777 : 0666;
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        file->fd = open(file->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#endif
    if (file->fd < 0) { /* Network file systems have no unnamed files. */
        file->fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        file->named = file->fd >= 0;
    }
    if (file->fd < 0) return cr_fail_errno(err, "write", path);
    if (existing && fchown(file->fd, existing->st_uid, existing->st_gid) != 0 &&
        fchown(file->fd, (uid_t)-1, existing->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG; /* Those rights were meant for another group. */
    if (existing) fchmod(file->fd, mode);
    return CREDO_OK;
}

static credo_status open_file(credo_file *file, const char *path, credo_error *err) {
    bool dash = strcmp(path, "-") == 0;
    struct stat existing, output;
    bool exists = !dash && stat(path, &existing) == 0;
    file->shown = cr_arena_string(&file->arena, dash ? "standard output" : path);
    if (!file->shown) return cr_no_memory(err);
    if (!*path) return cr_fail(err, CREDO_EARG, "the name of the output file is empty");
    if (dash || (exists && fstat(STDOUT_FILENO, &output) == 0 && same_file(&existing, &output)))
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    else if (exists && !S_ISREG(existing.st_mode))
        file->fd = open(path, O_WRONLY | O_CLOEXEC);
    else
        return open_replacement(file, path, exists ? &existing : NULL, err);
    return file->fd < 0 ? cr_fail_errno(err, "write", file->shown) : CREDO_OK;
}

credo_status credo_file_create(const char *path, credo_file **out, credo_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return cr_no_memory(err);
    (*out)->fd = -1;
    credo_status status = open_file(*out, path, err);
    if (status != CREDO_OK) {
        credo_file_free(*out);
        *out = NULL;
    }
    return status;
}

static credo_status write_all(void *context, const void *bytes, size_t size, credo_error *err) {
    const credo_file *file = context;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EPIPE)
            return cr_fail(err, CREDO_ECANCELLED, "%s was closed by its reader", file->shown);
        else if (errno != EINTR)
            return cr_fail_errno(err, "write", file->shown);
    }
    return CREDO_OK;
}

credo_writer credo_file_writer(credo_file *file) { return (credo_writer){write_all, file}; }

credo_status credo_file_sync(credo_file *file, credo_error *err) {
    file->synced = true;
    if (file->target && fsync(file->fd) != 0) return cr_fail_errno(err, "write", file->shown);
    return CREDO_OK;
}

credo_status credo_file_commit(credo_file *file, credo_error *err) {
    if (!file->target) return CREDO_OK;
    if (!file->named) {
        char self[64];
        (void)snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
        file->named = linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
        if (!file->named) return cr_fail_errno(err, "write", file->shown);
    }
    int closed = close(file->fd);
    file->fd = -1;
    if (closed != 0 || rename(file->temporary, file->target) != 0)
        return cr_fail_errno(err, "write", file->shown);
    file->named = false;
    int folder = file->synced ? open(file->folder, O_RDONLY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        fsync(folder); /* The file is already replaced, so a failure here must not read as one. */
        close(folder);
    }
    return CREDO_OK;
}

void credo_file_free(credo_file *file) {
    if (!file) return;
    if (file->fd >= 0) close(file->fd);
    if (file->named) unlink(file->temporary);
    cr_arena_free(&file->arena);
    free(file);
}

struct credo_lock {
    int fd;
};

credo_status credo_lock_file(const char *path, credo_lock **out, credo_error *err) {
    credo_lock *lock = malloc(sizeof *lock);
    *out = NULL;
    if (!lock) return cr_no_memory(err);
    for (;;) {
        struct stat held, named;
        lock->fd = open(path, O_RDWR | O_CLOEXEC);
        bool locked = lock->fd >= 0 && flock(lock->fd, LOCK_EX) == 0;
        if (!locked && errno != EINTR) {
            credo_status status = cr_fail_errno(err, "change", path);
            credo_lock_free(lock);
            return status;
        }
        /* Whoever held the lock before may have put a new file at the path. */
        if (locked && fstat(lock->fd, &held) == 0 && stat(path, &named) == 0 &&
            same_file(&held, &named))
            break;
        if (lock->fd >= 0) close(lock->fd);
    }
    *out = lock;
    return CREDO_OK;
}

void credo_lock_free(credo_lock *lock) {
    if (lock && lock->fd >= 0) close(lock->fd);
    free(lock);
}
