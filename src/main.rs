//! The `overseal` command.

// A build makes many small nodes on several threads, which the C library's allocator serves more slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    overseal::cli::main()
}
