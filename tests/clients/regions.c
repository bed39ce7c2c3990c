/* Marks regions and progress, and checks each result. It is both C and C++, and runs with a backend or without. */

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <rocprofiler-systems/causal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rocprofsys_user_callbacks_t none = ROCPROFSYS_USER_CALLBACKS_INIT, first;
static pthread_barrier_t barrier;

static int succeed(const char* name) { return (void)name, 0; }
static int fail(const char* name) { return (void)name, 7; }

static void* change_callbacks(void* function) {
    rocprofsys_user_callbacks_t mine = none, seen;
    mine.push_region = mine.pop_region = function ? succeed : fail;
    for (int round = 0; round < 10000; round++) {
        assert(rocprofsys_user_configure(ROCPROFSYS_USER_REPLACE_CONFIG, mine, NULL) == 0);
        assert(rocprofsys_user_get_callbacks(&seen) == 0 && seen.push_region == seen.pop_region);
        assert(rocprofsys_user_push_region("x") != ROCPROFSYS_USER_ERROR_NO_BINDING);
    }
    return NULL;
}

static void check_callbacks(void) {
    rocprofsys_user_callbacks_t mine = none, seen;
    mine.push_region = succeed, mine.progress = fail;
    assert(rocprofsys_user_configure(ROCPROFSYS_USER_UNION_CONFIG, mine, &first) == 0);
    assert(rocprofsys_user_get_callbacks(&seen) == 0 && seen.pop_region == first.pop_region && seen.progress == fail);
    assert(rocprofsys_user_push_region("x") == 0 && rocprofsys_user_progress("x") == ROCPROFSYS_USER_ERROR_INTERNAL);
    assert(rocprofsys_user_push_region(NULL) == ROCPROFSYS_USER_ERROR_BAD_VALUE);

    mine.progress = succeed;
    assert(rocprofsys_user_configure(ROCPROFSYS_USER_INTERSECT_CONFIG, mine, NULL) == 0);
    assert(rocprofsys_user_configure(ROCPROFSYS_USER_CONFIGURE_MODE_LAST, none, &seen) == 3);
    assert(seen.push_region == succeed && !seen.progress && !seen.pop_region && rocprofsys_user_stop_trace() == 1);
    assert(rocprofsys_user_get_callbacks(NULL) == ROCPROFSYS_USER_ERROR_BAD_VALUE && *rocprofsys_user_error_string(-5));

    pthread_t other;
    pthread_create(&other, NULL, change_callbacks, NULL);
    change_callbacks(&other);
    pthread_join(other, NULL);
    assert(rocprofsys_user_configure(ROCPROFSYS_USER_REPLACE_CONFIG, first, NULL) == 0);
}

static void check_regions(void) {
    size_t size = 1;
    int64_t i64 = -2;
    uint64_t u64 = UINT64_MAX;
    double f64 = NAN;
    int32_t i32 = -7;
    uint32_t u32 = 8;
    float f32 = 0.1f;
    int16_t i16 = -10;
    uint16_t u16 = 11;
    char text[] = "a \"b\"\n\xff", *name = strdup("outer");
    rocprofsys_annotation_t all[] = {
        {"none", ROCPROFSYS_VALUE_NONE, NULL}, {"text", ROCPROFSYS_STRING, text},  {"size", ROCPROFSYS_SIZE_T, &size},
        {"i64", ROCPROFSYS_I64, &i64},         {"u64", ROCPROFSYS_U64, &u64},      {"f64", ROCPROFSYS_FP64, &f64},
        {"pointer", ROCPROFSYS_PTR, (void*)16}, {"i32", ROCPROFSYS_I32, &i32},     {"u32", ROCPROFSYS_U32, &u32},
        {"f32", ROCPROFSYS_FP32, &f32},        {"i16", ROCPROFSYS_I16, &i16},      {"u16", ROCPROFSYS_U16, &u16},
        {NULL, ROCPROFSYS_I32, &i32},          {"unknown", 99, &i32}};
    assert(rocprofsys_user_push_annotated_region(name, all, sizeof all / sizeof *all) == 0);
    memset(name, 'x', 5), free(name);
    assert(rocprofsys_user_push_region("inner") == 0 && rocprofsys_user_pop_annotated_region("outer", all, 1) == 0);
    assert(rocprofsys_user_pop_region("outer") == ROCPROFSYS_USER_ERROR_INTERNAL);
    assert(rocprofsys_user_pop_region("inner") == 0 && rocprofsys_user_annotated_progress("step", NULL, 1) != 0);
    assert(rocprofsys_user_annotated_progress("step", all, 2) == 0);
    ROCPROFSYS_CAUSAL_PROGRESS_NAMED("step")
}

static void* mark(void* name) {
    assert(rocprofsys_user_push_region((const char*)name) == 0 && rocprofsys_user_pop_region((const char*)name) == 0);
    return NULL;
}

static void* mark_later(void* name) { return pthread_barrier_wait(&barrier), mark(name); }

/* The names of the regions that must not be stored begin with "no". */
static void check_threads(void) {
    pthread_t threads[3];
    pthread_barrier_init(&barrier, NULL, 4);
    assert(rocprofsys_user_stop_thread_trace() == 0);
    mark((void*)"no: this thread is stopped");
    pthread_create(&threads[0], NULL, mark_later, (void*)"created before the stop");
    assert(rocprofsys_user_start_thread_trace() == 0 && rocprofsys_user_stop_trace() == 0);
    mark((void*)"no: all are stopped");
    pthread_create(&threads[1], NULL, mark_later, (void*)"no: created while stopped");
    assert(rocprofsys_user_start_trace() == 0);
    pthread_create(&threads[2], NULL, mark_later, (void*)"created after the start");
    assert(rocprofsys_user_stop_trace() == 0 && rocprofsys_user_start_thread_trace() == 0);
    pthread_barrier_wait(&barrier);
    for (int at = 0; at < 3; at++) pthread_join(threads[at], NULL);
}

static void mark_at_exit(void) { mark((void*)"at exit"); }

int main(void) {
    check_callbacks();
    if (!first.push_region) return puts(rocprofsys_user_error_string(rocprofsys_user_push_region("x"))) < 0;
    atexit(mark_at_exit);
    check_regions();
    check_threads();
    return 0;
}
