//! Links `wavetap_hsa::record` as a tool of the HSA runtime.

wavetap_hsa::export_tool!(wavetap_hsa::record::start);
