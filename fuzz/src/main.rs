#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oriel_fuzz::run(input));
