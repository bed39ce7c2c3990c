// The kernels that the test programs launch. They have loops, a barrier, LDS and a call.

__attribute__((noinline)) float activate(float value) { return value > 0 ? value : value / 8; }

kernel void gemm(global const float* a, global const float* b, global float* c, int size) {
    local float tile[256];
    unsigned lane = __builtin_amdgcn_workitem_id_x(), row = __builtin_amdgcn_workgroup_id_x();
    float sum = 0;
    for (int step = 0; step < size; step++) {
        tile[lane] = a[row * size + step];
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
        __builtin_amdgcn_s_barrier();
        sum += tile[lane ^ 1] * b[step * size + lane];
    }
    c[row * size + lane] = activate(sum);
}

kernel void scale(global float* values, float factor) { values[__builtin_amdgcn_workitem_id_x()] *= factor; }

// Its symbol is that of C++'s `ops::copy<float>(float*)`.
kernel void _ZN3ops4copyIfEEvPT_(global float* values) { values[0] = values[1]; }
