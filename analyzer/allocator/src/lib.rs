//! The allocator of the command. The engine makes very many small allocations, and each goes through code that is made in
//! the crate that names the allocator. This one is optimized in full in every profile, which the command's own is not.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
