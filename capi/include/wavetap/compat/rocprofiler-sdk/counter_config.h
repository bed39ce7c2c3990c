/* A config is a set of counters that one GPU reads at once. Configs can be made at any time.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_COUNTER_CONFIG_H
#define WAVETAP_SDK_COUNTER_CONFIG_H

#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

/* Duplicates collapse. If *config already names a config, the new one has its counters too.
 * It fails with AGENT_NOT_FOUND, COUNTER_NOT_FOUND, METRIC_NOT_VALID_FOR_AGENT or EXCEEDS_HW_LIMIT.
 * A config that is destroyed still serves the dispatches that were given it. */
#if ROCPROFILER_VERSION_MAJOR == 0
typedef rocprofiler_counter_config_id_t rocprofiler_profile_config_id_t;
rocprofiler_status_t rocprofiler_create_profile_config(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count,
    rocprofiler_profile_config_id_t* config);
rocprofiler_status_t rocprofiler_destroy_profile_config(rocprofiler_profile_config_id_t config);
#else
rocprofiler_status_t rocprofiler_create_counter_config(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count,
    rocprofiler_counter_config_id_t* config);
rocprofiler_status_t rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t config);
#endif

ROCPROFILER_EXTERN_C_FINI

#endif
