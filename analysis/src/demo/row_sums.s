; Each thread sums the squares of 64 floats, 256 bytes apart, and each pair of neighbours adds its two sums.
; For gfx942. s[0:1] points at the input's and the output's address. The encodings are in the comments.
row_sums:
    s_load_dwordx4 s[4:7], s[0:1], 0x0            ; c00a0100 00000000
    v_lshlrev_b32_e32 v1, 2, v0                   ; 24020082
    v_mov_b32_e32 v2, v1                          ; 7e040301
    v_mov_b32_e32 v3, 0                           ; 7e060280
    s_mov_b32 s8, 32                              ; be8800a0
    s_waitcnt lgkmcnt(0)                          ; bf8cc07f
    global_load_dword v4, v2, s[4:5]              ; dc508000 04040002
    global_load_dword v5, v2, s[4:5] offset:256   ; dc508100 05040002
    v_add_u32_e32 v2, 0x200, v2                   ; 680404ff 00000200
    s_add_i32 s8, s8, -1                          ; 8108c108
    s_cmp_lg_u32 s8, 0                            ; bf078008
    s_waitcnt vmcnt(1)                            ; bf8c0f71
    v_fmac_f32_e32 v3, v4, v4                     ; 76060904
    s_waitcnt vmcnt(0)                            ; bf8c0f70
    v_fmac_f32_e32 v3, v5, v5                     ; 76060b05
    s_cbranch_scc1 65523                          ; bf85fff3
    ds_write_b32 v1, v3                           ; d81a0000 00000301
    v_xor_b32_e32 v2, 4, v1                       ; 2a040284
    ds_read_b32 v4, v2                            ; d86c0000 04000002
    s_waitcnt lgkmcnt(0)                          ; bf8cc07f
    v_add_f32_e32 v3, v3, v4                      ; 02060903
    global_store_dword v1, v3, s[6:7]             ; dc708000 00060301
    s_endpgm                                      ; bf810000
