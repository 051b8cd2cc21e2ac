//! Large blocks of memory.

use anyhow::{Result, anyhow};

/// Makes room in `values` for `count` more, or says that the memory is not there.
pub fn reserve<Value>(values: &mut Vec<Value>, count: usize) -> Result<()> {
    let megabytes = values.len().saturating_add(count).saturating_mul(size_of::<Value>()).div_ceil(1_000_000);
    values.try_reserve(count).map_err(|_| anyhow!("there is not enough memory for {megabytes} MB"))
}

/// Makes the allocator keep large blocks that are freed, as each new page costs a fault of about 2 µs.
///
/// glibc gives blocks of over 128 kB back to the system until it has seen a larger one freed. This one is never touched.
pub fn reuse_freed_memory() {
    const LARGEST_KEPT_BYTES: usize = 1 << 23;
    let mut block = Vec::<u8>::new();
    block.try_reserve_exact(LARGEST_KEPT_BYTES).ok();
    std::hint::black_box(block);
}
