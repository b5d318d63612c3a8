//! Spreading work over cores and vector lanes. Work is cut by shape alone, so the number of threads never changes the
//! order of a sum. In a browser there is one thread, and the vectors are known when the module is built.

/// Where each value takes little work, a task has this many.
pub const TASK_LEN: usize = 8192;

/// Runs `work` on each task.
pub fn in_parallel<T: Send>(tasks: Vec<T>, work: impl Fn(T) + Sync + Send) {
    #[cfg(not(target_arch = "wasm32"))]
    rayon::iter::ParallelIterator::for_each(rayon::iter::IntoParallelIterator::into_par_iter(tasks), work);
    #[cfg(target_arch = "wasm32")]
    tasks.into_iter().for_each(work);
}

/// Runs `work` on a thread of the pool. From outside, each [`in_parallel`] would wait for the pool to wake.
pub fn in_pool(work: impl FnOnce() + Send) {
    #[cfg(not(target_arch = "wasm32"))]
    rayon::scope(|_| work());
    #[cfg(target_arch = "wasm32")]
    work();
}

/// Compiles `work`, and whatever is inlined into it, for the widest vectors that the machine has.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(not(target_arch = "wasm32"))]
    return pulp::Arch::new().dispatch(work);
    #[cfg(target_arch = "wasm32")]
    work()
}

/// Runs `work`, which names its vectors, with the widest that the machine has.
pub fn with_vectors<W: pulp::WithSimd>(work: W) -> W::Output {
    #[cfg(not(target_arch = "wasm32"))]
    return pulp::Arch::new().dispatch(work);
    #[cfg(target_arch = "wasm32")]
    work.with_simd(pulp::wasm::Simd128::try_new().expect("the module is built with SIMD"))
}
