/* A tool of the HSA runtime whose interceptor only forwards. At exit it prints how many packets it saw, if COUNT is
 * set. With REGISTER set it stands in for rocprofiler-register, and only passes the table to the library named there.
 */

#include <dlfcn.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>

typedef void writer_t(const void*, uint64_t);
typedef void interceptor_t(const void*, uint64_t, uint64_t, void*, writer_t*);
typedef __typeof__(hsa_queue_create) create_t;

static create_t* create_intercepted;
static hsa_status_t (*add_interceptor)(hsa_queue_t*, interceptor_t*, void*);
static uint64_t seen;

static void forward(const void* packets, uint64_t count, uint64_t index, void* data, writer_t* write) {
    write(packets, count);
}

static void count(const void* packets, uint64_t count, uint64_t index, void* data, writer_t* write) {
    seen += count;
    write(packets, count);
}

static void print(void) { printf("forwarded %lu\n", seen); }

static hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                           void (*callback)(hsa_status_t, hsa_queue_t*, void*), void* data, uint32_t private_size,
                           uint32_t group_size, hsa_queue_t** queue) {
    hsa_status_t status = create_intercepted(agent, size, type, callback, data, private_size, group_size, queue);
    return status ? status : add_interceptor(*queue, getenv("COUNT") ? count : forward, NULL);
}

/* Each table has two words before its slots. */
_Bool OnLoad(void*** root) {
    if (getenv("REGISTER")) {
        int (*set)(const char*, uint64_t, uint64_t, void*, uint64_t) =
            dlsym(dlopen(getenv("REGISTER"), RTLD_NOW), "rocprofiler_set_api_table");
        return set("hip", 0, 0, &root, 1) == 0 && set("hsa", 0, 0, &root, 1) == 0;
    }
    create_intercepted = root[3][2 + 37];
    add_interceptor = root[3][2 + 38];
    root[2][2 + 7] = create;
    return !getenv("COUNT") || atexit(print) == 0;
}
