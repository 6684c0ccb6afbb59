//! Tunes the allocator.
//!
//! glibc keeps freed memory for good unless it is told otherwise. Other systems' allocators return it by themselves.

/// Limits the allocator to two arenas. There would be eight for each core, and each keeps a megabyte or so that
/// [`release_free`] cannot reach.
pub fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::mallopt(glibc::M_ARENA_MAX, 2);
}

/// Gives freed memory back to the system.
pub fn release_free() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::malloc_trim(0);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_int;

    pub const M_ARENA_MAX: c_int = -8;

    #[expect(unsafe_code, reason = "both take numbers, and touch only the allocator's own records")]
    unsafe extern "C" {
        pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        pub safe fn malloc_trim(keep: usize) -> c_int;
    }
}
