/* A library for the test program to call: marks that take several steps, their timing, and a program's own ROCTx. */

#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int calls;
static uint64_t range;

int roctxRangePushA(const char* name) { return calls++, -1; }
int roctxRangePop(void) { return calls++, -1; }
uint64_t roctxRangeStartA(const char* name) { return calls++, 77; }
void roctxRangeStop(uint64_t id) { calls += id == 77; }
void print_roctx_calls(void) { printf("%d\n", calls); }

static void* stop(void* unused) { return roctxRangeStop(range), NULL; }

void start_range(const char* name) { range = roctxRangeStartA(name); }

void stop_range_elsewhere(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, stop, NULL);
    pthread_join(thread, NULL);
}

void nest_past_the_limits(void) {
    char* name = memset(calloc(1 << 20, 1), 'x', (1 << 20) - 1);
    assert(roctxRangePushA("kept") == 0 && roctxRangePushA(name) == 1 && roctxRangePushA(NULL) < 0);
    for (int level = 2; level < 5000; level++) assert(roctxRangePushA("deep") == level);
    for (int level = 4999; level > 0; level--) assert(roctxRangePop() == level);
}

int empty(const char* name) { return 1; }

/* Prints the nanoseconds that a pair of calls takes. */
static void time_calls(const char* first, const char* second) {
    int (*push)(const char*) = dlsym(RTLD_DEFAULT, first), (*pop)(const char*) = dlsym(RTLD_DEFAULT, second);
    struct timespec begin, end;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    for (int round = 0; round < 200000; round++) push("attention"), pop("attention");
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f\n", ((end.tv_sec - begin.tv_sec) * 1e9 + (end.tv_nsec - begin.tv_nsec)) / 200000);
}

void time_regions(void) { time_calls("rocprofsys_user_push_region", "rocprofsys_user_pop_region"); }
void time_empty_calls(void) { time_calls("empty", "empty"); }
