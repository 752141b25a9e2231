#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| _ = sprig::fuzz::parse(text));
