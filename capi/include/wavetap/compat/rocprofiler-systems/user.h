/* Marks regions and progress, and says which threads are recorded. Link with -lrocprof-sys-user.
 * Any thread may call any function. All but the last give a rocprofsys_user_error_t. Names are copied at once.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SYSTEMS_USER_H
#define WAVETAP_SYSTEMS_USER_H

#include <rocprofiler-systems/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For this thread and all that are created later. Other threads stay as they are. Of a stopped thread, no dispatch
 * is traced or counted, and no new region or progress is stored. */
int rocprofsys_user_start_trace(void);
int rocprofsys_user_stop_trace(void);

/* For this thread alone. */
int rocprofsys_user_start_thread_trace(void);
int rocprofsys_user_stop_thread_trace(void);

/* A pop ends this thread's innermost region of that name, even if others were pushed after it. */
int rocprofsys_user_push_region(const char* name);
int rocprofsys_user_pop_region(const char* name);
int rocprofsys_user_push_annotated_region(const char* name, rocprofsys_annotation_t* list, size_t count);
int rocprofsys_user_pop_annotated_region(const char* name, rocprofsys_annotation_t* list, size_t count);

/* Counts one step of some work. */
int rocprofsys_user_progress(const char* name);
int rocprofsys_user_annotated_progress(const char* name, rocprofsys_annotation_t* list, size_t count);

/* Changes the callbacks of all threads. Unless `former` is null it gets the ones from before, even on failure. */
int rocprofsys_user_configure(rocprofsys_user_configure_mode_t mode, rocprofsys_user_callbacks_t callbacks,
                              rocprofsys_user_callbacks_t* former);
int rocprofsys_user_get_callbacks(rocprofsys_user_callbacks_t* callbacks);

/* A static string, for any number. */
const char* rocprofsys_user_error_string(int error);

#ifdef __cplusplus
}
#endif

#endif
