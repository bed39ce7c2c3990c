/* Part of trace_decoder_types.h: stops a build whose compiler would lay a record out differently from the library.
 *
 * SPDX-License-Identifier: MIT */

#if defined(__cplusplus) && __cplusplus >= 201103L
#define WAVETAP_ASSERT static_assert
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define WAVETAP_ASSERT _Static_assert
#endif

#ifdef WAVETAP_ASSERT
#define WAVETAP_SIZE(record, size) WAVETAP_ASSERT(sizeof(rocprofiler_thread_trace_decoder_##record##_t) == size, #record)
#define WAVETAP_AT(record, field, at) \
    WAVETAP_ASSERT(offsetof(rocprofiler_thread_trace_decoder_##record##_t, field) == at, #record "." #field)

WAVETAP_SIZE(info, 4);

WAVETAP_SIZE(pc, 16);
WAVETAP_AT(pc, address, 0);
WAVETAP_AT(pc, code_object_id, 8);

WAVETAP_SIZE(perfevent, 24);
WAVETAP_AT(perfevent, time, 0);
WAVETAP_AT(perfevent, events0, 8);
WAVETAP_AT(perfevent, events1, 10);
WAVETAP_AT(perfevent, events2, 12);
WAVETAP_AT(perfevent, events3, 14);
WAVETAP_AT(perfevent, CU, 16);
WAVETAP_AT(perfevent, bank, 17);

WAVETAP_SIZE(occupancy, 32);
WAVETAP_AT(occupancy, pc, 0);
WAVETAP_AT(occupancy, time, 16);
WAVETAP_AT(occupancy, reserved, 24);
WAVETAP_AT(occupancy, cu, 25);
WAVETAP_AT(occupancy, simd, 26);
WAVETAP_AT(occupancy, wave_id, 27);

WAVETAP_SIZE(wave_state, 8);
WAVETAP_AT(wave_state, type, 0);
WAVETAP_AT(wave_state, duration, 4);

WAVETAP_SIZE(inst, 32);
WAVETAP_AT(inst, duration, 4);
WAVETAP_AT(inst, time, 8);
WAVETAP_AT(inst, pc, 16);

WAVETAP_SIZE(wave, 64);
WAVETAP_AT(wave, cu, 0);
WAVETAP_AT(wave, simd, 1);
WAVETAP_AT(wave, wave_id, 2);
WAVETAP_AT(wave, contexts, 3);
WAVETAP_AT(wave, dispatcher, 4);
WAVETAP_AT(wave, workgroup_id, 5);
WAVETAP_AT(wave, cluster_id, 6);
WAVETAP_AT(wave, reserved, 7);
WAVETAP_AT(wave, size, 8);
WAVETAP_AT(wave, begin_time, 16);
WAVETAP_AT(wave, end_time, 24);
WAVETAP_AT(wave, timeline_size, 32);
WAVETAP_AT(wave, instructions_size, 40);
WAVETAP_AT(wave, timeline_array, 48);
WAVETAP_AT(wave, instructions_array, 56);

WAVETAP_SIZE(realtime, 24);
WAVETAP_AT(realtime, shader_clock, 0);
WAVETAP_AT(realtime, realtime_clock, 8);
WAVETAP_AT(realtime, reserved, 16);

WAVETAP_SIZE(shaderdata, 24);
WAVETAP_AT(shaderdata, time, 0);
WAVETAP_AT(shaderdata, value, 8);
WAVETAP_AT(shaderdata, cu, 16);
WAVETAP_AT(shaderdata, simd, 17);
WAVETAP_AT(shaderdata, wave_id, 18);
WAVETAP_AT(shaderdata, flags, 19);
WAVETAP_AT(shaderdata, reserved, 20);

WAVETAP_SIZE(inst_other_simd, 24);
WAVETAP_AT(inst_other_simd, size, 0);
WAVETAP_AT(inst_other_simd, time, 8);
WAVETAP_AT(inst_other_simd, cycles, 16);
WAVETAP_AT(inst_other_simd, wgp, 18);
WAVETAP_AT(inst_other_simd, category, 19);

WAVETAP_SIZE(event, 40);
WAVETAP_AT(event, size, 0);
WAVETAP_AT(event, time, 8);
WAVETAP_AT(event, type, 16);
WAVETAP_AT(event, me_id, 20);
WAVETAP_AT(event, pipe_id, 21);
WAVETAP_AT(event, flags, 22);
WAVETAP_AT(event, payload, 24);
WAVETAP_AT(event, byte_offset, 32);

WAVETAP_SIZE(dispatch, 80);
WAVETAP_AT(dispatch, size, 0);
WAVETAP_AT(dispatch, time, 8);
WAVETAP_AT(dispatch, me_id, 16);
WAVETAP_AT(dispatch, pipe_id, 17);
WAVETAP_AT(dispatch, user_sgprs, 18);
WAVETAP_AT(dispatch, flags, 20);
WAVETAP_AT(dispatch, vgprs, 24);
WAVETAP_AT(dispatch, sgprs, 28);
WAVETAP_AT(dispatch, lds_size, 32);
WAVETAP_AT(dispatch, thread_dim_x, 36);
WAVETAP_AT(dispatch, thread_dim_y, 40);
WAVETAP_AT(dispatch, thread_dim_z, 44);
WAVETAP_AT(dispatch, dispatch_pkt_addr, 48);
WAVETAP_AT(dispatch, byte_offset, 56);
WAVETAP_AT(dispatch, entry_point, 64);

#undef WAVETAP_AT
#undef WAVETAP_SIZE
#undef WAVETAP_ASSERT
#endif
