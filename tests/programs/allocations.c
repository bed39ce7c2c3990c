/* Preloaded, it counts the allocations that wavetap's libraries make. The runtime's and the simulator's do not count.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);

static atomic_long allocations;
static atomic_bool is_counting;

static void note(void* caller) {
    Dl_info found;
    if (is_counting && dladdr(caller, &found))
        allocations += strstr(found.dli_fname, "libwavetap_record") || strstr(found.dli_fname, "librocprofiler-sdk");
}

void* malloc(size_t size) { return note(__builtin_return_address(0)), __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return note(__builtin_return_address(0)), __libc_calloc(count, size); }
void* realloc(void* old, size_t size) { return note(__builtin_return_address(0)), __libc_realloc(old, size); }

void count_allocations(void) {
    allocations = 0;
    is_counting = 1;
}

void print_allocations(void) {
    is_counting = 0;
    printf("%ld\n", allocations);
}
