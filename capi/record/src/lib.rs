//! Links `wavetap_hsa::record` as a tool of the HSA runtime.

wavetap_hsa::export_tool!(wavetap_hsa::record::start);

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn wavetap_mark(request: &wavetap_regions::backend::Request) -> u64 {
    wavetap_hsa::record::mark(request)
}
