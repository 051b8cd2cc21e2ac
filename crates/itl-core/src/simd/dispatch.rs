use fearless_simd::Level;
use std::sync::{
    LazyLock,
    atomic::{AtomicU8, Ordering::Relaxed},
};

/// The families of instructions that kernels are compiled for, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    /// What every processor of the target has: SSE2, or NEON.
    Baseline,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512, from Ice Lake and Zen 4 on.
    Avx512,
}

/// Proof that the processor has an instruction set. SSE4.2 is left out: it adds build time, and little speed.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Chosen {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Baseline(fearless_simd::Sse2),
    #[cfg(not(target_arch = "x86_64"))]
    Baseline(Level),
}

static LIMIT: LazyLock<AtomicU8> = LazyLock::new(|| {
    AtomicU8::new(match std::env::var("ITL_SIMD").as_deref() {
        Ok("baseline") => InstructionSet::Baseline,
        Ok("avx2") => InstructionSet::Avx2,
        _ => InstructionSet::Avx512,
    } as u8)
});

/// Keeps the whole process from using anything wider than `widest`, as the variable `ITL_SIMD` does.
pub fn limit(widest: InstructionSet) {
    LIMIT.store(widest as u8, Relaxed);
}

/// The widest instruction set that the processor has and the limit allows.
#[inline]
pub fn chosen() -> Chosen {
    let level = Level::new();
    #[cfg(target_arch = "x86_64")]
    {
        let limit = LIMIT.load(Relaxed);
        if let Some(proof) = level.as_avx512().filter(|_| limit >= InstructionSet::Avx512 as u8) {
            return Chosen::Avx512(proof);
        }
        if let Some(proof) = level.as_avx2().filter(|_| limit >= InstructionSet::Avx2 as u8) {
            return Chosen::Avx2(proof);
        }
        Chosen::Baseline(level.as_sse2().expect("every x86-64 processor has SSE2"))
    }
    #[cfg(not(target_arch = "x86_64"))]
    Chosen::Baseline(level)
}

/// The instruction set that kernels now run on.
pub fn instruction_set() -> InstructionSet {
    match chosen() {
        #[cfg(target_arch = "x86_64")]
        Chosen::Avx512(_) => InstructionSet::Avx512,
        #[cfg(target_arch = "x86_64")]
        Chosen::Avx2(_) => InstructionSet::Avx2,
        Chosen::Baseline(_) => InstructionSet::Baseline,
    }
}

/// Evaluates `vectorized!(simd => kernel(simd, ...))` with the best instructions at hand.
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        match $crate::simd::chosen() {
            $crate::simd::Chosen::Avx512(proof) => $crate::vectorized!(@with proof, $simd => $body),
            $crate::simd::Chosen::Avx2(proof) => $crate::vectorized!(@with proof, $simd => $body),
            $crate::simd::Chosen::Baseline(proof) => $crate::vectorized!(@with proof, $simd => $body),
        }
    };
    (@with $proof:ident, $simd:pat => $body:expr) => {
        $crate::simd::Simd::vectorize(
            $proof,
            #[inline(always)]
            || {
                let $simd = $proof;
                $body
            },
        )
    };
}

/// Evaluates `vectorized!(simd => kernel(simd, ...))` with the best instructions at hand.
#[cfg(not(target_arch = "x86_64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {{
        let $crate::simd::Chosen::Baseline(level) = $crate::simd::chosen();
        $crate::simd::dispatch!(level, $simd => $body)
    }};
}
