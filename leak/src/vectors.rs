//! Runs a hot loop with the widest instructions that this processor has.

/// `work` and what it calls must be `#[inline(always)]`, so that each copy here is compiled anew.
#[inline(always)]
pub fn at_full_width<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2,bmi2,avx512bw")]
        fn widest<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        let has_widest = is_x86_feature_detected!("avx512bw");
        // SAFETY: the processor has each feature that the function names, which is all that it asks.
        return unsafe { if has_widest { widest(work) } else { wide(work) } };
    }
    work()
}
