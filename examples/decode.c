/* Prints the cycles that each instruction stalled, from a trace and the raw code of its kernel.
 * Usage: decode GFX TRACE CODE ADDRESS */

#include <stdio.h>
#include <stdlib.h>
#include <wavetap.h>

static uint8_t code[1 << 20], piece[1 << 16], memory[8 << 20];
static long long stalls[sizeof code / 4];
static size_t code_size, base;

static size_t code_at(void* user, wavetap_pc pc, const uint8_t** bytes) {
    if (pc.address - base >= code_size) return 0;
    *bytes = code + (pc.address - base);
    return code_size - (pc.address - base);
}

static void add(void* user, const wavetap_wave* wave, const wavetap_instruction* list, size_t count) {
    for (size_t at = 0; at < count; at++)
        if (list[at].pc.address - base < code_size) stalls[(list[at].pc.address - base) / 4] += list[at].stall;
}

static void note(void* user, const wavetap_record* record) {
    if (record->kind == WAVETAP_RECORD_KIND_LOSS) fprintf(stderr, "a loss, of cause %d\n", record->data.loss.cause);
}

int main(int argc, char** argv) {
    FILE *trace = argc == 5 ? fopen(argv[2], "rb") : NULL, *kernel = trace ? fopen(argv[3], "rb") : NULL;
    if (!kernel) return fputs("usage: decode GFX TRACE CODE ADDRESS\n", stderr), 2;
    code_size = fread(code, 1, sizeof code, kernel), base = strtoull(argv[4], NULL, 0);

    wavetap_callbacks callbacks = {.code = code_at, .record = note, .instructions = add};
    wavetap_decoder* decoder;
    wavetap_status status = wavetap_decoder_init(memory, sizeof memory, 100000, 64, argv[1], &callbacks, &decoder);
    for (size_t size; !status && (size = fread(piece, 1, sizeof piece, trace));)
        status = wavetap_decoder_feed(decoder, piece, size);
    if (status || (status = wavetap_decoder_finish(decoder))) return puts(wavetap_status_string(status)), 1;

    for (size_t word = 0; word < code_size / 4; word++)
        if (stalls[word]) printf("%#zx %lld\n", base + 4 * word, stalls[word]);
    return fclose(trace) | fclose(kernel);
}
