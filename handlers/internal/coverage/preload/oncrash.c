/* Preloaded into tests, this has a program that GCC instrumented write its counts when it crashes.
 *
 * Each program and library has its own hidden copy of libgcov, so there is no function to call by name.
 * But GCC gives the destructor that writes the counts a reserved priority, which puts it first in
 * .fini_array. Only that one is called: the project's own destructors must not run after a crash. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char tree[PATH_MAX];
static const char *saved;

static int write_counts(struct dl_phdr_info *object, size_t size, void *written) {
    char path[PATH_MAX];
    const ElfW(Dyn) *entry = NULL;
    void (**destructors)(void) = NULL;
    size_t count = 0;
    int i;
    if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path) ||
        strncmp(path, tree, strlen(tree)) != 0)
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

static void on_crash(int number) {
    int written = 0;
    alarm(5); /* The crash may have left the allocator locked. */
    dl_iterate_phdr(write_counts, &written);
    if (written)
        (void)!write(open(saved, O_WRONLY | O_CREAT | O_APPEND, 0600), "", 1);
    raise(number);
}

__attribute__((constructor)) static void install(void) {
    static const int numbers[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    static char room[1 << 17]; /* The crash may be an overflow of the stack. */
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_ONSTACK}, old;
    const char *folder = getenv("FORGEMCP_COVERAGE_TREE");
    size_t i;
    saved = getenv("FORGEMCP_COVERAGE_SAVED");
    if (!saved || !folder || !realpath(folder, tree))
        return;
    sigaltstack(&stack, NULL);
    for (i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}
