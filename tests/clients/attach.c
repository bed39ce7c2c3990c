/* Changes the interceptors of a running program's queues. It is linked into the test program, which calls it. */

#include <assert.h>
#include <pthread.h>
#include <rocprofiler-sdk-attach/queue_registration.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef hsa_amd_queue_intercept_packet_writer_t writer_t;

static struct tool { atomic_int running; atomic_long packets; atomic_bool is_retired; } tools[2];
static atomic_bool is_racing;
static pthread_t threads[2];
static hsa_agent_t gpu;

static void pass(struct tool* own, const void* packets, uint64_t count, void* data, writer_t write) {
    assert(data == own && !own->is_retired);
    own->running++;
    if ((own->packets += count) % 16 == 0) usleep(50);
    write(packets, count);
    own->running--;
}

static void even(const void* p, uint64_t n, uint64_t at, void* data, writer_t w) { pass(&tools[0], p, n, data, w); }
static void odd(const void* p, uint64_t n, uint64_t at, void* data, writer_t w) { pass(&tools[1], p, n, data, w); }

static void set(hsa_queue_t* queue, hsa_agent_t agent, void* tool) {
    assert(queue->size >= 64);
    assert(rocprofiler_attach_set_write_interceptor(queue, !tool ? NULL : tool == tools ? even : odd, tool) == 0);
}

static void* swap_tools(void* unused) {
    for (int round = 0; is_racing; round++) {
        struct tool *next = &tools[round % 2], *former = &tools[1 - round % 2];
        next->is_retired = 0;
        assert(rocprofiler_attach_iterate_all_queues(set, next) == 0);
        assert(former->running == 0);
        former->is_retired = 1;
    }
    return NULL;
}

static void* churn_queues(void* unused) {
    for (hsa_queue_t* queue; is_racing;) {
        assert(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue) == 0);
        assert(hsa_queue_destroy(queue) == 0);
    }
    return NULL;
}

static void note(hsa_queue_t* queue, hsa_agent_t agent, void* count) { gpu = agent, ++*(int*)count; }

void print_queues(void) {
    int count = 0;
    assert(rocprofiler_attach_iterate_all_queues(note, &count) == 0);
    assert(rocprofiler_attach_iterate_all_queues(NULL, NULL) == 19);
    assert(rocprofiler_attach_set_write_interceptor((hsa_queue_t*)tools, even, NULL) == 19);
    printf("%d queues\n", count);
}

void start_racing(void) {
    is_racing = 1;
    pthread_create(&threads[0], NULL, swap_tools, NULL);
    pthread_create(&threads[1], NULL, churn_queues, NULL);
}

void stop_racing(void) {
    is_racing = 0;
    for (int at = 0; at < 2; at++) pthread_join(threads[at], NULL);
    assert(tools[0].packets > 0 && tools[1].packets > 0);
}

void attach(void) { rocprofiler_attach_iterate_all_queues(set, tools); }
void detach(void) { rocprofiler_attach_iterate_all_queues(set, NULL); }
void print_packets(void) { printf("%ld packets\n", tools[0].packets); }

static void once(const void* packets, uint64_t count, uint64_t index, void* queue, writer_t write) {
    assert(rocprofiler_attach_set_write_interceptor(queue, NULL, NULL) == 0);
    pass(tools, packets, count, tools, write);
}

static void set_once(hsa_queue_t* queue, hsa_agent_t agent, void* unused) {
    assert(rocprofiler_attach_set_write_interceptor(queue, once, queue) == 0);
}

static void destroy(hsa_queue_t* queue, hsa_agent_t agent, void* unused) { assert(hsa_queue_destroy(queue) == 0); }

void attach_once(void) { rocprofiler_attach_iterate_all_queues(set_once, NULL); }
void destroy_queues(void) { rocprofiler_attach_iterate_all_queues(destroy, NULL); }
