/* Preloaded into tests, this has a program that GCC instrumented write its counts when it crashes or calls _exit.
 *
 * Each program and library has its own hidden copy of libgcov, so there is no function to call by name.
 * But GCC gives the destructor that writes the counts a reserved priority, which puts it first in
 * .fini_array. Only that one is called, since the project's own destructors must not run. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char tree[PATH_MAX], saved[PATH_MAX];

/* The process whose counts these are, if its program is the project's. A child of vfork only borrows them. */
static pid_t owner;

static int is_in_tree(const char *name) {
    char path[PATH_MAX];
    return realpath(*name ? name : "/proc/self/exe", path) && strncmp(path, tree, strlen(tree)) == 0;
}

static int write_counts_of(struct dl_phdr_info *object, size_t size, void *written) {
    const ElfW(Dyn) *entry = NULL;
    void (**destructors)(void) = NULL;
    size_t count = 0;
    int i;
    if (!is_in_tree(object->dlpi_name))
        return 0;
    for (i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_FINI_ARRAY)
            destructors = (void (**)(void))(object->dlpi_addr + entry->d_un.d_ptr);
        if (entry->d_tag == DT_FINI_ARRAYSZ)
            count = entry->d_un.d_val / sizeof *destructors;
    }
    /* An object that is not instrumented has only the C library's entry. */
    if (destructors && count > 1) {
        destructors[0]();
        *(int *)written = 1;
    }
    return 0;
}

static int write_counts(void) {
    int written = 0;
    /* The allocator may have been left locked. */
    signal(SIGALRM, SIG_DFL);
    alarm(10);
    dl_iterate_phdr(write_counts_of, &written);
    return written;
}

static void on_crash(int number) {
    if (write_counts())
        (void)!write(open(saved, O_WRONLY | O_CREAT | O_APPEND, 0600), "", 1);
    raise(number);
}

void _exit(int status) {
    if (getpid() == owner) {
        owner = 0;
        write_counts();
    }
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status) { _exit(status); }

static void take_over(void) { owner = getpid(); }

__attribute__((constructor)) static void install(void) {
    static const int numbers[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    static char room[1 << 17]; /* The crash may be an overflow of the stack. */
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_ONSTACK}, old;
    const char *folder = getenv("FORGEMCP_COVERAGE_TREE"), *marks = getenv("FORGEMCP_COVERAGE_SAVED");
    size_t i;
    if (!marks || !folder || !realpath(folder, tree))
        return;
    strncpy(saved, marks, sizeof saved - 1);
    if (is_in_tree("")) {
        take_over();
        pthread_atfork(NULL, NULL, take_over);
    }
    sigaltstack(&stack, NULL);
    for (i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}
