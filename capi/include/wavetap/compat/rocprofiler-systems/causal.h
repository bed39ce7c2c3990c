/* Progress points as statements, which vanish if ROCPROFSYS_CAUSAL_ENABLED is defined as 0.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SYSTEMS_CAUSAL_H
#define WAVETAP_SYSTEMS_CAUSAL_H

#if !defined(ROCPROFSYS_CAUSAL_ENABLED) || ROCPROFSYS_CAUSAL_ENABLED > 0
#include <rocprofiler-systems/user.h>
#define WAVETAP_CAUSAL(function, name) rocprofsys_user_##function(name);
#else
#define WAVETAP_CAUSAL(function, name)
#endif

#define WAVETAP_QUOTED(text) #text
#define WAVETAP_PLACE(line) __FILE__ ":" WAVETAP_QUOTED(line)

#ifndef ROCPROFSYS_CAUSAL_LABEL
#define ROCPROFSYS_CAUSAL_LABEL WAVETAP_PLACE(__LINE__)
#endif

#define ROCPROFSYS_CAUSAL_PROGRESS WAVETAP_CAUSAL(progress, ROCPROFSYS_CAUSAL_LABEL)
#define ROCPROFSYS_CAUSAL_PROGRESS_NAMED(name) WAVETAP_CAUSAL(progress, name)
#define ROCPROFSYS_CAUSAL_BEGIN(name) WAVETAP_CAUSAL(push_region, name)
#define ROCPROFSYS_CAUSAL_END(name) WAVETAP_CAUSAL(pop_region, name)

#endif
