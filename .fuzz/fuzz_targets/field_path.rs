#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| overseal::fuzz::field_path(text));
