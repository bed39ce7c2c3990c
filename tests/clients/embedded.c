/* Checks the contracts in wavetap.h on a gfx942 trace and its code. Prints the sizes, and the stack that was used.
 * Usage: embedded TRACE CODE */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavetap.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_DEFINED(start, size) 0
#endif

static uint8_t trace[1 << 20], code[1 << 12], stack[1 << 18];
static size_t trace_size, code_size;

typedef struct { uint64_t attributed, cycles, waves, full; } sums_t;

static size_t code_at(void* user, wavetap_pc pc, const uint8_t** bytes) {
    return pc.address - 0x1000 < code_size ? (*bytes = code + pc.address - 0x1000, code + code_size - *bytes) : 0;
}

static void add(void* sums, const wavetap_wave* wave, const wavetap_instruction* list, size_t count) {
    while (count--) ((sums_t*)sums)->attributed += list[count].pc.code_object;
}

static void add_states(void* sums, const wavetap_wave* wave, const wavetap_span* list, size_t count) {
    while (count--) ((sums_t*)sums)->cycles += list[count].duration;
}

static void end(void* sums, const wavetap_wave* wave) { ((sums_t*)sums)->waves += !wave->is_cut; }

static void note(void* sums, const wavetap_record* it) {
    ((sums_t*)sums)->full += it->kind == WAVETAP_RECORD_KIND_LOSS && it->data.loss.cause == WAVETAP_CAUSE_STORAGE_FULL;
}

/* The memory is exactly as large as it must be, and is neither aligned nor zeroed. */
static sums_t decode(size_t room, size_t step) {
    sums_t sums = {0};
    size_t size = wavetap_decoder_size(room, 1);
    char* memory = (char*)memset(malloc(size + 9), 0xa5, size + 9) + 1;
    wavetap_callbacks callbacks = {&sums, code_at, note, NULL, add, add_states, NULL, end};
    wavetap_decoder* decoder;
    assert(wavetap_decoder_init(memory, size - 1, room, 1, "gfx942", &callbacks, &decoder) == WAVETAP_STATUS_NO_ROOM);
    assert(wavetap_decoder_init(memory, -1, -1, 1, "gfx942", &callbacks, &decoder) == WAVETAP_STATUS_NO_ROOM);
    assert(wavetap_decoder_init(memory, size, room, 1, "mi300", &callbacks, &decoder) == WAVETAP_STATUS_UNKNOWN_GPU);
    assert(wavetap_decoder_init(memory, size, room, 1, "gfx942", NULL, &decoder) == WAVETAP_STATUS_NULL_POINTER);
    assert(wavetap_decoder_init(memory, size, room, 1, "gfx942", &callbacks, &decoder) == 0);
    wavetap_decoder_feed(decoder, "this is no trace", 16);
    assert(wavetap_decoder_finish(decoder) == WAVETAP_STATUS_NOT_A_TRACE);
    for (size_t at = 0; at < trace_size; at += step)
        assert(wavetap_decoder_feed(decoder, trace + at, at + step < trace_size ? step : trace_size - at) == 0);
    assert(wavetap_decoder_finish(decoder) == 0 && memory[size] == (char)0xa5);
    free(memory - 1);
    return sums;
}

static void check_builders(void) {
    static uint32_t words[4096];
    wavetap_gpu gpu = {"gfx942", 8, 32, 1, 304};
    wavetap_trace settings = {.gpu = &gpu, .engines = 1, .simds = 15, .buffer = 1 << 20, .buffer_size = 1 << 20};
    wavetap_commands measured = {&gpu}, written = {&gpu, words, 4096, 0, 4096};
    wavetap_packet packet = {{0x0103}}, out[WAVETAP_MAX_EXPANSION];
    assert(wavetap_trace_start(&settings, &measured) == WAVETAP_STATUS_NO_ROOM);
    assert(wavetap_trace_start(&settings, &written) == 0 && written.length == measured.length && words[0] != 0);
    assert(wavetap_announce(1, 4096, 4096, &written) == 0 && written.length > measured.length);
    assert(wavetap_commands_packet(&measured, 0, out) == WAVETAP_STATUS_NO_ROOM);
    assert(wavetap_commands_packet(&written, 77, out) == 0 && out[0].words[7] == 77);
    settings.buffer_size = 4096;
    assert(wavetap_trace_stop(&settings, &written) == WAVETAP_STATUS_BAD_BUFFER_SIZE);
    assert(wavetap_counters_start(&(wavetap_counters){&gpu, &(wavetap_event){"SQ", 4}, 1}, &written) == 0);
    assert(wavetap_counters_start(&(wavetap_counters){&gpu, &(wavetap_event){"XY", 4}, 1}, &written) != 0);

    static char memory[2][16 << 10];
    wavetap_turns* turns;
    wavetap_queue* queue;
    wavetap_action next;
    size_t count, missed = 0;
    assert(wavetap_turns_init(memory[0], sizeof memory[0], &turns) == 0);
    assert(wavetap_queue_init(memory[1], wavetap_queue_size(1), 1, &(wavetap_signals){1, 2, 3, 4}, &queue) == 0);
    assert(wavetap_queue_wrap(queue, &packet, &(wavetap_wrap){0}, out, &count) == WAVETAP_STATUS_NOT_A_DISPATCH);
    packet.words[0] = 0x1402;
    for (uint64_t job = 1; job <= 3; job++)
        assert((wavetap_queue_wrap(queue, &packet, &(wavetap_wrap){.job = job}, out, &count) == 0) == (job < 3));
    assert(count == 1 && memcmp(out, &packet, sizeof packet) == 0 && wavetap_queue_close(queue) == 0);
    while (wavetap_queue_poll(queue, turns, &next) == 0 && next.what != WAVETAP_DO_DONE)
        assert(next.what != WAVETAP_DO_MISSED_CLOSED || next.job == ++missed);
    assert(missed == 2);
}

static void* check(void* unused) {
    sums_t whole = decode(1000, trace_size), pieces = decode(1000, 7), cramped = decode(5, trace_size);
    assert(memcmp(&whole, &pieces, sizeof whole) == 0 && !whole.full && whole.cycles > 0);
    assert(cramped.full > 0 && cramped.waves == whole.waves && cramped.attributed < whole.attributed);
    check_builders();
    return (void*)whole.attributed;
}

int main(int argc, char** argv) {
    trace_size = fread(trace, 1, sizeof trace, fopen(argv[1], "rb"));
    code_size = fread(code, 1, sizeof code, fopen(argv[2], "rb"));
    pthread_t thread;
    pthread_attr_t attributes;
    void* attributed;
    size_t unused = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memset(stack, 0xa5, sizeof stack), sizeof stack);
    assert(pthread_create(&thread, &attributes, check, NULL) == 0 && pthread_join(thread, &attributed) == 0);
    (void)VALGRIND_MAKE_MEM_DEFINED(stack, sizeof stack); /* Valgrind forbids reading a stack that was left. */
    while (stack[unused] == 0xa5) unused++;
    size_t bare = wavetap_decoder_size(0, 0);
    printf("%zu %zu\n", (size_t)attributed, sizeof stack - unused);
    printf("%zu %zu %zu ", bare, (wavetap_decoder_size(64, 0) - bare) / 64, (wavetap_decoder_size(0, 64) - bare) / 64);
    printf("%zu %zu\n", wavetap_turns_size(), wavetap_queue_size(1024));
    return 0;
}
