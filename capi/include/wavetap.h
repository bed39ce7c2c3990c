/* wavetap for embedding: decoding, packet builders and the interceptor. Link with -lwavetap.
 * The builders and the interceptor have not yet run on hardware.
 *
 * It has no heap, no global state and no lock, and never calls HSA. Each state lives in memory that the caller gives,
 * at any alignment, and needs no destruction. It must not be moved, nor used by two threads at once, nor from its own
 * callbacks. No callback may throw or leave by longjmp. docs/embedding.md has the sizes and examples.
 *
 * cbindgen makes this file from capi/embed.
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_H
#define WAVETAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A command that does nothing. A buffer that is full of it may be run to any length.
#define WAVETAP_NOP 4294905856

// The most packets that one dispatch becomes.
#define WAVETAP_MAX_EXPANSION 10

// What a call came to. wavetap_status_string gives the cause and the remedy.
typedef enum wavetap_status {
    WAVETAP_STATUS_OK,
    WAVETAP_STATUS_NULL_POINTER,
    WAVETAP_STATUS_NO_ROOM,
    WAVETAP_STATUS_UNKNOWN_GPU,
    WAVETAP_STATUS_EMPTY_TRACE,
    WAVETAP_STATUS_NOT_A_TRACE,
    WAVETAP_STATUS_NEWER_TRACE,
    WAVETAP_STATUS_BAD_CU,
    WAVETAP_STATUS_BAD_SIMDS,
    WAVETAP_STATUS_BAD_ENGINES,
    WAVETAP_STATUS_BAD_BUFFER_SIZE,
    WAVETAP_STATUS_BAD_ADDRESS,
    WAVETAP_STATUS_BAD_COUNTERS,
    WAVETAP_STATUS_NOT_A_DISPATCH,
    WAVETAP_STATUS_QUEUE_FULL,
} wavetap_status;

typedef enum wavetap_record_kind {
    WAVETAP_RECORD_KIND_HEADER,
    WAVETAP_RECORD_KIND_OCCUPANCY,
    WAVETAP_RECORD_KIND_DISPATCH,
    WAVETAP_RECORD_KIND_EVENT,
    WAVETAP_RECORD_KIND_COUNTERS,
    WAVETAP_RECORD_KIND_SHADER_DATA,
    WAVETAP_RECORD_KIND_REALTIME,
    WAVETAP_RECORD_KIND_REALTIME_FREQUENCY,
    WAVETAP_RECORD_KIND_OTHER_SIMD,
    WAVETAP_RECORD_KIND_LOSS,
} wavetap_record_kind;

// Why something is missing. Decoding goes on after it.
typedef enum wavetap_cause {
    // The GPU made tokens faster than it could write them.
    WAVETAP_CAUSE_DROPPED,
    // The trace ends inside a token.
    WAVETAP_CAUSE_CUT_TOKEN,
    // A token that no GPU makes.
    WAVETAP_CAUSE_BAD_TOKEN,
    // Something that the decoder waited for was more than 64 tokens or instructions away.
    WAVETAP_CAUSE_WINDOW_OVERFLOW,
    // A code object was announced after waves had run in it. They had absolute addresses.
    WAVETAP_CAUSE_LATE_MARKER,
    // The decoder's memory is full. Give it room for more instructions or code objects.
    WAVETAP_CAUSE_STORAGE_FULL,
    // The trace does not say where a wave is.
    WAVETAP_CAUSE_UNKNOWN_ADDRESS,
    // There is no code at the pc. The wave is followed again from its next jump.
    WAVETAP_CAUSE_MISSING_CODE,
    // The instruction at the pc left no token.
    WAVETAP_CAUSE_SKIPPED,
    // The tokens do not fit the code at the pc.
    WAVETAP_CAUSE_MISMATCH,
} wavetap_cause;

// What to do before polling again.
typedef enum wavetap_do {
    // Wait until a dispatch has been wrapped.
    WAVETAP_DO_AWAIT_DISPATCH,
    // Wait until the progress signal is below 1, and then call wavetap_queue_progress.
    WAVETAP_DO_AWAIT_PROGRESS,
    // Wait until another queue of the GPU has been polled. If that takes too long, call wavetap_queue_give_up.
    WAVETAP_DO_AWAIT_TURN,
    // Write the job's start and stop into their words.
    WAVETAP_DO_ARM,
    // Fill those words with WAVETAP_NOP.
    WAVETAP_DO_DISARM,
    // Store the values into the signals, in their order.
    WAVETAP_DO_STORE,
    // The job has finished, and still has the GPU. Take its results.
    WAVETAP_DO_COLLECT,
    // The job ran unprofiled, because too many queues were waiting, it gave up, or its queue was closed.
    WAVETAP_DO_MISSED_ROOM,
    WAVETAP_DO_MISSED_TURN,
    WAVETAP_DO_MISSED_CLOSED,
    // The queue is closed and has no jobs.
    WAVETAP_DO_DONE,
} wavetap_do;

// Whether an engine's trace is whole.
typedef enum wavetap_health {
    WAVETAP_HEALTH_WHOLE,
    // The buffer filled up, and the rest is lost.
    WAVETAP_HEALTH_FULL,
    // The write pointer is past the buffer, so the length cannot be trusted.
    WAVETAP_HEALTH_POINTER_PAST_END,
    // The GPU could not write to the buffer.
    WAVETAP_HEALTH_MEMORY_FAULT,
} wavetap_health;

// The unit that an instruction used.
typedef enum wavetap_category {
    WAVETAP_CATEGORY_SMEM = 1,
    WAVETAP_CATEGORY_SALU,
    WAVETAP_CATEGORY_VMEM,
    WAVETAP_CATEGORY_FLAT,
    WAVETAP_CATEGORY_LDS,
    WAVETAP_CATEGORY_VALU,
    // A branch that was taken, and then one that was not.
    WAVETAP_CATEGORY_JUMP,
    WAVETAP_CATEGORY_NEXT,
    // A wait, or the like.
    WAVETAP_CATEGORY_IMMEDIATE,
    // No instruction, but a stay in the trap handler or a context switch.
    WAVETAP_CATEGORY_CONTEXT,
    WAVETAP_CATEGORY_MESSAGE,
    WAVETAP_CATEGORY_BVH,
    // It issued, but its second token is missing.
    WAVETAP_CATEGORY_UNFINISHED = 14,
} wavetap_category;

// What a wave is doing.
typedef enum wavetap_state {
    WAVETAP_STATE_EMPTY,
    WAVETAP_STATE_IDLE,
    WAVETAP_STATE_EXECUTING,
    WAVETAP_STATE_WAITING,
    WAVETAP_STATE_STALLED,
} wavetap_state;

// Decodes one shader engine's traces of one program, one after another.
typedef struct wavetap_decoder wavetap_decoder;

// Leads each wrapped dispatch of one queue from its submission to its results.
typedef struct wavetap_queue wavetap_queue;

// Lets the queues of one GPU take turns. Threads that poll those queues share one lock.
typedef struct wavetap_turns wavetap_turns;

// What the commands for a GPU depend on.
typedef struct wavetap_gpu {
    // Such as "gfx942".
    const char *name;
    // Its compute dies (XCCs), the shader engines of all of them, and the shader arrays of each engine.
    uint8_t dies;
    uint8_t engines;
    uint8_t arrays;
    uint16_t cus;
} wavetap_gpu;

// A buffer that commands are appended to. Start it with a length of 0.
//
// The length also grows past the capacity, with WAVETAP_STATUS_NO_ROOM, so an empty buffer measures commands.
typedef struct wavetap_commands {
    const struct wavetap_gpu *gpu;
    uint32_t *words;
    size_t capacity;
    size_t length;
    // Where the GPU sees the words.
    uint64_t address;
} wavetap_commands;

// An AQL packet, as it lies in a queue.
typedef struct wavetap_packet {
    uint64_t words[8];
} wavetap_packet;

// A hardware counter, as `wavetap counters --json` gives it.
typedef struct wavetap_event {
    // Such as "SQ".
    const char *block;
    uint16_t number;
} wavetap_event;

// Counters that are read together. They count all that runs on the GPU.
typedef struct wavetap_counters {
    const struct wavetap_gpu *gpu;
    const struct wavetap_event *events;
    size_t count;
    // The GPU's address of as many zeroed 64-bit samples as wavetap_counters_samples says.
    uint64_t samples;
} wavetap_counters;

// The address of an instruction.
typedef struct wavetap_pc {
    // The id that the trace's markers gave the code object, or 0 if none covers the address.
    uint64_t code_object;
    // The address in that ELF file, or else the absolute one. Both are 0 if it is not known.
    uint64_t address;
} wavetap_pc;

// It comes first. The generation is from 9 to 12.
typedef struct wavetap_header_record {
    uint8_t generation;
    uint8_t traced_cu;
    uint8_t traced_simd;
} wavetap_header_record;

// Where a wave runs. On RDNA the CU is a WGP, with the shader array in bit 7.
typedef struct wavetap_place {
    uint8_t cu;
    uint8_t simd;
    uint8_t slot;
} wavetap_place;

// A wave started or ended, on any CU of the engine.
typedef struct wavetap_occupancy_record {
    int64_t time;
    struct wavetap_pc entry;
    struct wavetap_place place;
    bool is_start;
} wavetap_occupancy_record;

typedef struct wavetap_dispatch_record {
    int64_t time;
    uint64_t offset;
    struct wavetap_pc entry;
    uint64_t packet;
    uint32_t workgroup[3];
    uint32_t vgprs;
    uint32_t sgprs;
    uint32_t lds;
} wavetap_dispatch_record;

// The kind and the payload are those of AMD's decoder's events.
typedef struct wavetap_event_record {
    int64_t time;
    uint64_t offset;
    uint32_t kind;
    uint64_t payload;
} wavetap_event_record;

// Four of gfx9's streamed counters, since their last reading.
typedef struct wavetap_counters_record {
    int64_t time;
    uint8_t cu;
    uint8_t bank;
    uint16_t values[4];
} wavetap_counters_record;

// A wave ran s_ttracedata.
typedef struct wavetap_shader_data_record {
    int64_t time;
    struct wavetap_place place;
    uint32_t value;
} wavetap_shader_data_record;

typedef struct wavetap_realtime_record {
    int64_t time;
    uint64_t ticks;
} wavetap_realtime_record;

typedef struct wavetap_realtime_frequency_record {
    uint64_t hertz;
} wavetap_realtime_frequency_record;

// The other SIMD of the traced pair used a memory unit.
typedef struct wavetap_other_simd_record {
    int64_t time;
    uint32_t category;
    uint32_t cycles;
} wavetap_other_simd_record;

// The offset is 0 if no single token is at fault.
typedef struct wavetap_loss_record {
    int64_t time;
    uint64_t offset;
    enum wavetap_cause cause;
    struct wavetap_pc pc;
} wavetap_loss_record;

// The member that is named as the kind is.
typedef union wavetap_record_data {
    struct wavetap_header_record header;
    struct wavetap_occupancy_record occupancy;
    struct wavetap_dispatch_record dispatch;
    struct wavetap_event_record event;
    struct wavetap_counters_record counters;
    struct wavetap_shader_data_record shader_data;
    struct wavetap_realtime_record realtime;
    struct wavetap_realtime_frequency_record realtime_frequency;
    struct wavetap_other_simd_record other_simd;
    struct wavetap_loss_record loss;
} wavetap_record_data;

// All that a trace holds besides its waves' instructions and states. Offsets are bytes into the trace.
typedef struct wavetap_record {
    enum wavetap_record_kind kind;
    union wavetap_record_data data;
} wavetap_record;

// A traced wave. Times are shader clock cycles.
typedef struct wavetap_wave {
    // A number below 40 that no other wave has until this one ends.
    uint32_t index;
    struct wavetap_place place;
    // At its end: whether the trace stopped, or dropped the wave, while it was still running.
    bool is_cut;
    struct wavetap_pc entry;
    int64_t begin;
    // Only final at its end.
    int64_t end;
} wavetap_wave;

// One execution of an instruction.
typedef struct wavetap_instruction {
    struct wavetap_pc pc;
    // When the wave first tried to issue it.
    int64_t time;
    // Its stall, plus its issue time on gfx9 or its execution time on RDNA.
    int64_t duration;
    int64_t stall;
    // A wavetap_category.
    uint32_t category;
} wavetap_instruction;

// Time in one state. A wave's spans follow one another from its beginning.
typedef struct wavetap_span {
    // A wavetap_state.
    uint32_t state;
    int64_t duration;
} wavetap_span;

// Where a decoder gets code, and gives its results. Any callback may be null. What one is given is valid only during
// the call. The pieces of waves that run together are interleaved.
typedef struct wavetap_callbacks {
    void *user;
    // Points *bytes at the machine code from pc on, and returns how many bytes there are, or 0. They must stay until
    // the next callback. Each address is asked for once, also over many traces.
    size_t (*code)(void *user, struct wavetap_pc pc, const uint8_t **bytes);
    void (*record)(void *user, const struct wavetap_record *record);
    void (*begin)(void *user, const struct wavetap_wave *wave);
    void (*instructions)(void *user,
                         const struct wavetap_wave *wave,
                         const struct wavetap_instruction *list,
                         size_t count);
    void (*states)(void *user, const struct wavetap_wave *wave, const struct wavetap_span *list, size_t count);
    // gfx9 has replayed the wave's instruction with this index, which was already given. Both its duration and its
    // stall have grown by the added cycles.
    void (*amend)(void *user,
                  const struct wavetap_wave *wave,
                  uint64_t index,
                  const struct wavetap_instruction *instruction,
                  int64_t added);
    void (*end)(void *user, const struct wavetap_wave *wave);
} wavetap_callbacks;

// The handles of a queue's own HSA signals. Create exit with the value 0, and the others with 1.
typedef struct wavetap_signals {
    uint64_t progress;
    uint64_t entry;
    uint64_t exit;
    // A wrapped dispatch completes this one, which then has its times.
    uint64_t kernel;
} wavetap_signals;

// What goes around a dispatch. If both are null, it only gets the GPU to itself.
//
// Their addresses and lengths are taken at once. Their words are the queue's own, and are written on ARM.
typedef struct wavetap_wrap {
    const struct wavetap_commands *start;
    const struct wavetap_commands *stop;
    // The caller's number for it.
    uint64_t job;
    // Whether the dispatch's own signal is lowered only after COLLECT.
    bool holds_completion;
} wavetap_wrap;

typedef struct wavetap_action {
    enum wavetap_do what;
    uint64_t job;
    uint64_t signals[3];
    int64_t values[3];
} wavetap_action;

// What to trace, and where to. A GPU has one trace unit, so only one trace may run on it at a time.
typedef struct wavetap_trace {
    const struct wavetap_gpu *gpu;
    // A bit for each shader engine.
    uint32_t engines;
    // The CU of each, or on RDNA the WGP, whose instructions are traced. It must not be fused off.
    uint8_t cu;
    // On gfx9 a bit for each SIMD, and on RDNA the number of one.
    uint8_t simds;
    // gfx9 can put the readings of SQ events into the trace, with a period from 1 to 32.
    uint8_t streamed_count;
    uint8_t period;
    uint16_t streamed[8];
    // The GPU's address of the buffer, which starts a page and holds zeros.
    uint64_t buffer;
    uint64_t buffer_size;
    // The GPU's address of a zeroed wavetap_control for each of its engines.
    uint64_t controls;
} wavetap_trace;

// What a stop writes of one engine.
typedef struct wavetap_control {
    uint64_t words[4];
} wavetap_control;

// One engine's part of the buffer.
typedef struct wavetap_written {
    uint64_t offset;
    uint64_t length;
    // The trace is the first header_size bytes of the header, and then the part.
    uint8_t header[8];
    size_t header_size;
    enum wavetap_health health;
} wavetap_written;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A static sentence, for any number.
const char *wavetap_status_string(int32_t status);

// Lets traces and counters see the kernels of the queue that runs this. It must come before the first start.
enum wavetap_status wavetap_enable_queue(struct wavetap_commands *commands);

// Tells a running trace of a code object that was loaded before it. Its ELF address 0 lies at the address, and its
// id is not 0. Without this, the decoder gives absolute addresses.
enum wavetap_status wavetap_announce(uint64_t id, uint64_t address, uint64_t size, struct wavetap_commands *commands);

// The packet that runs the commands once those before it are done, and then lowers an HSA signal unless that is 0.
enum wavetap_status wavetap_commands_packet(const struct wavetap_commands *commands,
                                            uint64_t signal,
                                            struct wavetap_packet *out);

// The number of samples: one for each instance of each event's block.
enum wavetap_status wavetap_counters_samples(const struct wavetap_counters *counters, size_t *out);

// Starts counting from zero.
enum wavetap_status wavetap_counters_start(const struct wavetap_counters *counters, struct wavetap_commands *commands);

// Writes the samples, and stops counting.
enum wavetap_status wavetap_counters_stop(const struct wavetap_counters *counters, struct wavetap_commands *commands);

// Gives each event's sum over its instances, from the samples as the host sees them.
enum wavetap_status wavetap_counters_sums(const struct wavetap_counters *counters,
                                          const uint64_t *samples,
                                          uint64_t *sums);

// The bytes of a decoder with room for so many distinct instructions that ran or follow one that did, and so many
// code objects. What does not fit is reported as a loss.
size_t wavetap_decoder_size(size_t instructions, size_t code_objects);

// Makes a decoder in the memory, for code of a GPU such as "gfx942". It copies the callbacks.
enum wavetap_status wavetap_decoder_init(void *memory,
                                         size_t size,
                                         size_t instructions,
                                         size_t code_objects,
                                         const char *gpu_name,
                                         const struct wavetap_callbacks *callbacks,
                                         struct wavetap_decoder **out);

// Takes the next piece of a trace. The results are the same wherever it is split. Only its header can fail.
enum wavetap_status wavetap_decoder_feed(struct wavetap_decoder *decoder, const void *bytes, size_t size);

// Ends the trace, gives all that was held back, and makes the decoder ready for another. Call it after a failure too.
enum wavetap_status wavetap_decoder_finish(struct wavetap_decoder *decoder);

size_t wavetap_turns_size(void);

enum wavetap_status wavetap_turns_init(void *memory, size_t size, struct wavetap_turns **out);

// The bytes for a queue whose ring has so many packets.
size_t wavetap_queue_size(size_t ring);

enum wavetap_status wavetap_queue_init(void *memory,
                                       size_t size,
                                       size_t ring,
                                       const struct wavetap_signals *signals,
                                       struct wavetap_queue **out);

// Makes the packets to submit in place of one, and sets *count to their number. `out` has room for
// WAVETAP_MAX_EXPANSION. Packets that are not to be wrapped need no call.
//
// Whatever the status, submit those. On failure, as when too many jobs are under way or the packet is no dispatch,
// they are the packet unchanged and there is no job.
enum wavetap_status wavetap_queue_wrap(struct wavetap_queue *queue,
                                       const struct wavetap_packet *packet,
                                       const struct wavetap_wrap *wrap,
                                       struct wavetap_packet *out,
                                       size_t *count);

// Says what to do next.
enum wavetap_status wavetap_queue_poll(struct wavetap_queue *queue,
                                       struct wavetap_turns *turns,
                                       struct wavetap_action *out);

// The progress signal has fallen below 1.
enum wavetap_status wavetap_queue_progress(struct wavetap_queue *queue);

// Lets the dispatch that waits for its turn run at once, unprofiled. The one that has the GPU may be waiting for it.
enum wavetap_status wavetap_queue_give_up(struct wavetap_queue *queue);

// Wraps no more. A job that is running finishes, and the others run unprofiled. Poll until DONE.
enum wavetap_status wavetap_queue_close(struct wavetap_queue *queue);

// Starts the trace. It takes at most 2,048 words.
enum wavetap_status wavetap_trace_start(const struct wavetap_trace *trace, struct wavetap_commands *commands);

// Waits for the queue's kernels, stops the trace, and fills the controls. It takes at most 2,048 words.
enum wavetap_status wavetap_trace_stop(const struct wavetap_trace *trace, struct wavetap_commands *commands);

// Reads one engine's control, once the stop has run.
enum wavetap_status wavetap_trace_written(const struct wavetap_trace *trace,
                                          uint8_t engine,
                                          const struct wavetap_control *control,
                                          struct wavetap_written *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVETAP_H */
