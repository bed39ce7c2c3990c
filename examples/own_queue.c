/* A runtime that owns its queue traces one dispatch and counts its waves, with no tool loaded. It writes se0.att.
 * Not yet run on hardware. The kernel must need no arguments.
 * Usage: own_queue CODE_OBJECT KERNEL.kd */

#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavetap.h>

#define HSA(call) ((call) == HSA_STATUS_SUCCESS ? (void)0 : fail(#call, "the runtime refused"))
#define WAVETAP(call) check(#call, call)

enum { RING = 64, WORDS = 16384, BUFFER = 16 << 20 };

static hsa_agent_t agent;
static hsa_amd_memory_pool_t pool;

static void fail(const char* call, const char* why) { fprintf(stderr, "%s: %s\n", call, why), exit(1); }

static void check(const char* call, wavetap_status status) {
    if (status) fail(call, wavetap_status_string(status));
}

static hsa_status_t find_pool(hsa_amd_memory_pool_t candidate, void* unused) {
    uint32_t flags = 0;
    hsa_amd_memory_pool_get_info(candidate, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (!pool.handle && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) pool = candidate;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t find_agents(hsa_agent_t candidate, void* unused) {
    hsa_device_type_t type;
    HSA(hsa_agent_get_info(candidate, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU && !agent.handle) agent = candidate;
    if (type == HSA_DEVICE_TYPE_CPU) HSA(hsa_amd_agent_iterate_memory_pools(candidate, find_pool, NULL));
    return HSA_STATUS_SUCCESS;
}

static uint32_t property(int name) {
    uint32_t value = 0;
    HSA(hsa_agent_get_info(agent, (hsa_agent_info_t)name, &value));
    return value;
}

/* Zeroed memory that the host and the GPU share, at one address. */
static void* shared(size_t size) {
    void* memory;
    HSA(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
    HSA(hsa_amd_agents_allow_access(1, &agent, NULL, memory));
    return memset(memory, 0, size);
}

static uint64_t new_signal(int value) {
    hsa_signal_t signal;
    HSA(hsa_signal_create(value, 0, NULL, &signal));
    return signal.handle;
}

static void await(uint64_t signal) {
    hsa_signal_condition_t below = HSA_SIGNAL_CONDITION_LT;
    while (hsa_signal_wait_scacquire((hsa_signal_t){signal}, below, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) > 0) {}
}

static uint64_t load(const char* path, const char* name) {
    hsa_code_object_reader_t reader;
    hsa_executable_t code;
    hsa_executable_symbol_t symbol;
    uint64_t kernel;
    HSA(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
    HSA(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &code));
    HSA(hsa_executable_load_agent_code_object(code, agent, reader, NULL, NULL));
    HSA(hsa_executable_freeze(code, NULL));
    HSA(hsa_executable_get_symbol_by_name(code, name, &agent, &symbol));
    HSA(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
    return kernel;
}

static void submit(hsa_queue_t* ring, const wavetap_packet* packet) {
    uint64_t index = hsa_queue_add_write_index_relaxed(ring, 1);
    uint64_t* slot = (uint64_t*)ring->base_address + 8 * (index % RING);
    memcpy(slot + 1, packet->words + 1, 56);
    __atomic_store_n(slot, packet->words[0], __ATOMIC_RELEASE);
    hsa_signal_store_screlease(ring->doorbell_signal, index);
}

static void collect(const wavetap_trace* trace, const wavetap_counters* counters) {
    wavetap_written part;
    uint64_t waves;
    WAVETAP(wavetap_trace_written(trace, 0, (wavetap_control*)trace->controls, &part));
    WAVETAP(wavetap_counters_sums(counters, (uint64_t*)counters->samples, &waves));
    FILE* file = fopen("se0.att", "wb");
    if (!file) fail("se0.att", "it cannot be written");
    fwrite(part.header, 1, part.header_size, file);
    fwrite((char*)trace->buffer + part.offset, 1, part.length, file);
    if (fclose(file)) fail("se0.att", "it cannot be written");
    printf("%s trace, %llu waves\n", part.health == WAVETAP_HEALTH_WHOLE ? "whole" : "cut", (unsigned long long)waves);
}

int main(int argc, char** argv) {
    char name[64];
    hsa_queue_t* ring;
    if (argc != 3) fail("usage", "own_queue CODE_OBJECT KERNEL.kd");
    HSA(hsa_init());
    HSA(hsa_iterate_agents(find_agents, NULL));
    HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name));
    HSA(hsa_queue_create(agent, RING, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, UINT32_MAX, UINT32_MAX, &ring));

    wavetap_gpu gpu = {name, property(HSA_AMD_AGENT_INFO_NUM_XCC), property(HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES),
                       property(HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE),
                       property(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT)};
    wavetap_trace trace = {.gpu = &gpu, .engines = 1, .cu = 1, .simds = name[3] == '9' ? 15 : 0, .buffer_size = BUFFER};
    trace.buffer = (uint64_t)shared(BUFFER), trace.controls = (uint64_t)shared(gpu.engines * sizeof(wavetap_control));
    wavetap_counters counters = {&gpu, &(wavetap_event){"SQ", 4}, 1};
    size_t samples, count;
    WAVETAP(wavetap_counters_samples(&counters, &samples));
    counters.samples = (uint64_t)shared(8 * samples);

    /* With one job, its commands can be written now. With more, each job's are written on ARM. */
    uint32_t* words = shared(2 * WORDS * sizeof *words);
    wavetap_commands start = {&gpu, words, WORDS, 0, (uint64_t)words};
    wavetap_commands stop = {&gpu, words + WORDS, WORDS, 0, (uint64_t)(words + WORDS)};
    WAVETAP(wavetap_enable_queue(&start));
    WAVETAP(wavetap_trace_start(&trace, &start));
    WAVETAP(wavetap_counters_start(&counters, &start));
    WAVETAP(wavetap_counters_stop(&counters, &stop));
    WAVETAP(wavetap_trace_stop(&trace, &stop));

    static char turns_memory[16 << 10], queue_memory[4 << 10];
    wavetap_signals signals = {.progress = new_signal(1), .entry = new_signal(1), .exit = new_signal(0)};
    signals.kernel = new_signal(1);
    wavetap_turns* turns;
    wavetap_queue* queue;
    WAVETAP(wavetap_turns_init(turns_memory, sizeof turns_memory, &turns));
    WAVETAP(wavetap_queue_init(queue_memory, sizeof queue_memory, RING, &signals, &queue));

    hsa_kernel_dispatch_packet_t launch = {0x1402, 1, 256, 1, 1, 0, 1 << 16, 1, 1};
    launch.kernel_object = load(argv[1], argv[2]), launch.completion_signal.handle = new_signal(1);
    wavetap_packet packet, packets[WAVETAP_MAX_EXPANSION];
    memcpy(&packet, &launch, sizeof packet);
    WAVETAP(wavetap_queue_wrap(queue, &packet, &(wavetap_wrap){&start, &stop, 1, true}, packets, &count));
    for (size_t at = 0; at < count; at++) submit(ring, &packets[at]);

    for (wavetap_action next; WAVETAP(wavetap_queue_poll(queue, turns, &next)), next.what != WAVETAP_DO_AWAIT_DISPATCH;) {
        if (next.what == WAVETAP_DO_AWAIT_PROGRESS) await(signals.progress), wavetap_queue_progress(queue);
        if (next.what == WAVETAP_DO_COLLECT) collect(&trace, &counters);
        for (int at = 0; at < 3 && next.what == WAVETAP_DO_STORE; at++)
            hsa_signal_store_screlease((hsa_signal_t){next.signals[at]}, next.values[at]);
    }
    await(launch.completion_signal.handle);
    return 0;
}
