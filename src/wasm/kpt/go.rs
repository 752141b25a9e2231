//! The part of Go's js/wasm interface that the function needs.
//!
//! Each import takes the address of a frame of 64-bit slots, reads its arguments from slot 1 on, and writes its results
//! to the slots after them. Text takes two slots: its address and its length.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

type Import = unsafe extern "C" fn(frame: *const AtomicU64);

#[link(wasm_import_module = "go")]
unsafe extern "C" {
    #[link_name = "syscall/js.valueGet"]
    fn value_get(frame: *const AtomicU64);
    #[link_name = "syscall/js.valueSet"]
    fn value_set(frame: *const AtomicU64);
    #[link_name = "syscall/js.valueIndex"]
    fn value_index(frame: *const AtomicU64);
    #[link_name = "syscall/js.valueCall"]
    fn value_call(frame: *const AtomicU64);
    #[link_name = "syscall/js.stringVal"]
    fn string_value(frame: *const AtomicU64);
    #[link_name = "syscall/js.valuePrepareString"]
    fn prepare_string(frame: *const AtomicU64);
    #[link_name = "syscall/js.valueLoadString"]
    fn load_string(frame: *const AtomicU64);
    #[link_name = "runtime.wasmWrite"]
    fn wasm_write(frame: *const AtomicU64);
    #[link_name = "runtime.getRandomData"]
    fn random_data(frame: *const AtomicU64);
    #[link_name = "runtime.walltime"]
    fn wall_time(frame: *const AtomicU64);
    #[link_name = "runtime.resetMemoryDataView"]
    fn reset_memory_view(frame: *const AtomicU64);
}

const SLOTS: usize = 10;
static FRAME: [AtomicU64; SLOTS] = [const { AtomicU64::new(0) }; SLOTS];

/// The host asks for the frame again after running JavaScript, since Go's stack may have moved.
#[unsafe(no_mangle)]
extern "C" fn getsp() -> *const AtomicU64 {
    FRAME.as_ptr()
}

/// Returns the frame's slots after the call.
///
/// # Safety
/// Each address among `arguments` must be valid for what `import` does with it.
unsafe fn invoke(import: Import, arguments: &[u64]) -> [u64; SLOTS] {
    FRAME[1..].iter().zip(arguments).for_each(|(slot, argument)| slot.store(*argument, Relaxed));
    // SAFETY: the frame is large enough for every import. The host's view of the memory lapses whenever that grows.
    unsafe {
        reset_memory_view(FRAME.as_ptr());
        import(FRAME.as_ptr());
    }
    FRAME.each_ref().map(|slot| slot.load(Relaxed))
}

fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

/// A JavaScript value: the bits of a number other than zero, or else a handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value(u64);

impl Value {
    pub const NULL: Value = Value(0x7FF8_0000_0000_0002);
    pub const GLOBAL: Value = Value(0x7FF8_0001_0000_0005);
    /// The object that runs the module.
    pub const BRIDGE: Value = Value(0x7FF8_0001_0000_0006);

    pub fn number(non_zero: f64) -> Value {
        Value(non_zero.to_bits())
    }

    pub fn string(text: &str) -> Value {
        // SAFETY: the host only reads `text`.
        Value(unsafe { invoke(string_value, &[address(text.as_ptr()), text.len() as u64]) }[3])
    }

    pub fn get(self, name: &str) -> Value {
        // SAFETY: the host only reads `name`.
        Value(unsafe { invoke(value_get, &[self.0, address(name.as_ptr()), name.len() as u64]) }[4])
    }

    pub fn set(self, name: &str, value: Value) {
        // SAFETY: the host only reads `name`.
        unsafe { invoke(value_set, &[self.0, address(name.as_ptr()), name.len() as u64, value.0]) };
    }

    pub fn index(self, index: u64) -> Value {
        // SAFETY: no address is passed.
        Value(unsafe { invoke(value_index, &[self.0, index]) }[3])
    }

    pub fn call(self, method: &str, argument: Value) -> Value {
        let arguments = [self.0, address(method.as_ptr()), method.len() as u64, address(&raw const argument.0), 1];
        // SAFETY: the host only reads `method` and the one `argument`.
        Value(unsafe { invoke(value_call, &arguments) }[7])
    }

    /// A string's UTF-8.
    pub fn bytes(self) -> Vec<u8> {
        // SAFETY: no address is passed.
        let [_, _, handle, length, ..] = unsafe { invoke(prepare_string, &[self.0]) };
        let mut bytes = vec![0; length as usize];
        // SAFETY: the host writes `length` bytes.
        unsafe { invoke(load_string, &[handle, address(bytes.as_mut_ptr()), length]) };
        bytes
    }
}

pub fn write_standard_error(text: &str) {
    // SAFETY: the host only reads `text`.
    unsafe { invoke(wasm_write, &[2, address(text.as_ptr()), text.len() as u64]) };
}

/// Seconds since 1970.
pub fn now() -> i64 {
    // SAFETY: no address is passed.
    let [_, seconds, ..] = unsafe { invoke(wall_time, &[]) };
    seconds as i64
}

/// # Safety
/// `length` bytes from `start` must be writable.
pub unsafe fn fill_with_random_bytes(start: *mut u8, length: usize) {
    // SAFETY: the host writes `length` bytes.
    unsafe { invoke(random_data, &[address(start), length as u64]) };
}
