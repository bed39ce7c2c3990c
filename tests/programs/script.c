/* A plain HSA program that does what its arguments say, one after another. It knows nothing of wavetap.
 * It loads kernels-GFX.hsaco from the folder in KERNELS, and starts with one queue on the first GPU.
 *
 *   NAME[:COUNT[:GRID]]  dispatches a kernel; each further dispatch has one more workgroup if GRID ends in +
 *   wait                 waits until all that was dispatched is done, and checks its completion signal
 *   started:COUNT        waits until the simulator has started that many kernels in all
 *   queue[:GPU[:SIZE]]   makes a queue, and uses it from now on
 *   use:QUEUE            uses an earlier queue
 *   destroy              destroys the queue in use
 *   opaque, barrier      submits such a packet
 *   stall                claims a slot, which the next `fill` makes a barrier
 *   reload               loads the code again, and then destroys the former copy
 *   restart              shuts the runtime down, and starts afresh
 *   call:FUNCTION[:TEXT] calls a function that a library exports
 *   push:NAME, pop:NAME  opens or ends a region, if a library for that is loaded
 *   serve                dispatches ever larger grids until the file `stop` exists, and prints how many;
 *                        the file `rounds` grows by a byte for each two
 *   fork[:push:NAME]     forks a child that exits at once, or after that
 *   time:COUNT           prints the nanoseconds that submitting one `scale` takes
 *   memory               prints the KiB that the process has resident
 *   file-limit:BYTES     makes writing past that size fail, as on a full disk
 *   sleep:MILLISECONDS, print:TEXT, kill, exit:STATUS, _exit, shutdown */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(99)))
#define HSA(call) CHECK((call) == HSA_STATUS_SUCCESS)

static struct gpu { hsa_agent_t agent; hsa_executable_t code; } gpus[16];
static struct queue { hsa_queue_t* ring; struct gpu* gpu; } queues[64], *queue;
static int gpu_count, queue_count;
static hsa_signal_t unfinished;
static uint64_t claimed;

static hsa_status_t add_gpu(hsa_agent_t agent, void* unused) {
    hsa_device_type_t type;
    HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU) gpus[gpu_count++] = (struct gpu){agent, {0}};
    return HSA_STATUS_SUCCESS;
}

/* The image is gone before the executable is frozen, as some programs have it. */
static void load(struct gpu* gpu) {
    char name[64], path[4096], *image = malloc(1 << 20);
    HSA(hsa_agent_get_info(gpu->agent, HSA_AGENT_INFO_NAME, name));
    snprintf(path, sizeof path, "%s/kernels-%s.hsaco", getenv("KERNELS"), name);
    FILE* file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(image, 1, 1 << 20, file);
    fclose(file);
    hsa_code_object_reader_t reader;
    HSA(hsa_code_object_reader_create_from_memory(image, size, &reader));
    HSA(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &gpu->code));
    HSA(hsa_executable_load_agent_code_object(gpu->code, gpu->agent, reader, NULL, NULL));
    HSA(hsa_code_object_reader_destroy(reader));
    explicit_bzero(image, size);
    free(image);
    HSA(hsa_executable_freeze(gpu->code, NULL));
}

static void add_queue(int gpu, uint32_t size) {
    CHECK(gpu < gpu_count);
    queue = &queues[queue_count++];
    queue->gpu = &gpus[gpu];
    if (!queue->gpu->code.handle) load(queue->gpu);
    HSA(hsa_queue_create(queue->gpu->agent, size, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX,
                         &queue->ring));
}

static void start(void) {
    gpu_count = queue_count = 0;
    HSA(hsa_init());
    HSA(hsa_iterate_agents(add_gpu, NULL));
    HSA(hsa_signal_create(0, 0, NULL, &unfinished));
    add_queue(0, 64);
}

static uint64_t claim(void) {
    uint64_t index = hsa_queue_add_write_index_relaxed(queue->ring, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue->ring) >= queue->ring->size) usleep(20);
    return index;
}

static void publish(uint64_t index, const void* packet) {
    uint32_t* slot = (uint32_t*)queue->ring->base_address + 16 * (index & (queue->ring->size - 1));
    uint32_t first;
    memcpy(&first, packet, 4);
    memcpy(slot + 1, (const char*)packet + 4, 60);
    __atomic_store_n(slot, first, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->ring->doorbell_signal, index);
}

static void submit_other(uint64_t index, uint64_t first_word, uint64_t noise) {
    hsa_signal_add_relaxed(unfinished, 1);
    publish(index,
            (uint64_t[8]){first_word, noise, noise * 3, noise * 5, noise * 7, noise * 9, noise, unfinished.handle});
}

static hsa_kernel_dispatch_packet_t launch_of(const char* name, uint32_t grid) {
    char symbol_name[256];
    hsa_executable_symbol_t symbol;
    hsa_kernel_dispatch_packet_t packet = {
        .header = 0x1402, .setup = 1, .grid_size_x = grid, .grid_size_y = 1, .grid_size_z = 1};
    packet.workgroup_size_x = 256, packet.workgroup_size_y = packet.workgroup_size_z = 1;
    snprintf(symbol_name, sizeof symbol_name, "%s.kd", name);
    HSA(hsa_executable_get_symbol_by_name(queue->gpu->code, symbol_name, &queue->gpu->agent, &symbol));
    HSA(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
    return packet;
}

static void dispatch(const char* name, long count, uint32_t grid, uint32_t growth) {
    hsa_kernel_dispatch_packet_t packet = launch_of(name, grid);
    packet.completion_signal = unfinished;
    for (; count > 0; count--, packet.grid_size_x += growth) {
        hsa_signal_add_relaxed(unfinished, 1);
        publish(claim(), &packet);
    }
}

static void wait_for_all(void) {
    while (hsa_signal_wait_scacquire(unfinished, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) > 0) {}
    CHECK(hsa_signal_load_scacquire(unfinished) == 0);
}

/* Bursts that fit the ring are held behind a barrier, so that the time is the submitting thread's alone. */
static void time_dispatches(long count) {
    hsa_kernel_dispatch_packet_t packet = launch_of("scale", 256);
    double best = 1e9;
    hsa_signal_t gate;
    HSA(hsa_signal_create(1, 0, NULL, &gate));
    for (long burst = queue->ring->size / 2; count > 0; count -= burst) {
        struct timespec begin, end;
        hsa_signal_store_screlease(gate, 1);
        publish(claim(), (uint64_t[8]){0x0103, gate.handle});
        usleep(500);
        clock_gettime(CLOCK_MONOTONIC, &begin);
        for (long done = 0; done < burst; done++) publish(claim(), &packet);
        clock_gettime(CLOCK_MONOTONIC, &end);
        double each = ((end.tv_sec - begin.tv_sec) * 1e9 + (end.tv_nsec - begin.tv_nsec)) / burst;
        best = each < best ? each : best;
        hsa_signal_store_screlease(gate, 0);
        submit_other(claim(), 0x0103, 0);
        wait_for_all();
    }
    printf("%.1f\n", best);
}

static void print_memory(void) {
    long pages;
    FILE* file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    printf("%ld\n", pages * 4);
}

static void mark(const char* what, const char* name) {
    char function_name[64];
    snprintf(function_name, sizeof function_name, "rocprofsys_user_%s", what);
    int (*function)(const char*) = dlsym(RTLD_DEFAULT, function_name);
    CHECK(!function || function(name) == 0);
}

static void serve(void) {
    uint32_t count = 0;
    int rounds = open("rounds", O_WRONLY | O_APPEND);
    for (; access("stop", F_OK) != 0; usleep(1000)) {
        dispatch("scale", 1, 256 + ++count, 0);
        mark("push_region", "decode");
        dispatch("gemm", 1, 256 + ++count, 0);
        mark("pop_region", "decode");
        mark("progress", "token");
        CHECK(write(rounds, ".", 1) == 1);
    }
    wait_for_all();
    printf("%u\n", count);
}

hsa_queue_t* first_queue(void) { return queues[0].ring; }

int main(int argc, char** argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    start();
    for (int at = 1; at < argc; at++) {
        char *rest = argv[at], *word = strsep(&rest, ":"), *first = strsep(&rest, ":");
        long number = first ? atol(first) : 0;
#define IS(name) (strcmp(word, name) == 0)
        if (IS("wait")) wait_for_all();
        else if (IS("started")) ((void (*)(uint64_t))dlsym(RTLD_DEFAULT, "wavetap_sim_await_kernels"))(number);
        else if (IS("queue")) add_queue(number, rest ? atol(rest) : 64);
        else if (IS("use")) queue = &queues[number];
        else if (IS("destroy")) HSA(hsa_queue_destroy(queue->ring));
        else if (IS("opaque")) submit_other(claim(), 0x0123456700770000, 0x1122334455667788);
        else if (IS("barrier")) submit_other(claim(), 0x0103, 0);
        else if (IS("stall")) claimed = claim();
        else if (IS("fill")) submit_other(claimed, 0x0103, 0);
        else if (IS("time")) time_dispatches(number);
        else if (IS("memory")) print_memory();
        else if (IS("file-limit")) signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number});
        else if (IS("sleep")) usleep(1000 * number);
        else if (IS("print")) puts(first);
        else if (IS("kill")) raise(SIGKILL);
        else if (IS("exit")) exit(number);
        else if (IS("_exit")) _exit(0);
        else if (IS("shutdown")) HSA(hsa_shut_down());
        else if (IS("restart")) HSA(hsa_shut_down()), start();
        else if (IS("push")) mark("push_region", first);
        else if (IS("pop")) mark("pop_region", first);
        else if (IS("serve")) serve();
        else if (IS("fork")) fork() ? (void)wait(NULL) : (rest ? mark("push_region", rest) : (void)0, exit(0));
        else if (IS("reload")) {
            hsa_executable_t former = queue->gpu->code;
            load(queue->gpu);
            HSA(hsa_executable_destroy(former));
        } else if (IS("call")) {
            void (*function)(const char*) = dlsym(RTLD_DEFAULT, first);
            CHECK(function);
            function(rest);
        } else {
            dispatch(word, first ? number : 1, rest ? atol(rest) : 1 << 16, rest && strchr(rest, '+') ? 256 : 0);
        }
    }
    return 0;
}
