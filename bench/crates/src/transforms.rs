//! The provers' transforms by halo2curves (assembly) and Plonky3 (vector instructions).
//! Plonky3 builds its tables on the first call, which is not timed.
use halo2curves::bn256::Fr;
use halo2curves::ff::Field;
use p3_dft::{Radix2DFTSmallBatch, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::{PrimeCharacteristicRing, PrimeField32, PrimeField64};
use p3_matrix::{dense::RowMajorMatrix, Matrix};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// The example's own loop, on values that the library keeps in Montgomery form.
#[no_mangle]
pub unsafe extern "C" fn halo2curves_ntt(out: *mut u8, input: *const u8, _size: usize) {
    const N: usize = 4096;
    let w = Fr::from_raw([
        0x251aa6161f2e6ee6,
        0x38aa810773efee2a,
        0xa9953f60087a4232,
        0x2f6122bbf1d35fda,
    ]);
    let mut a = vec![Fr::ZERO; N];
    for i in 0..N {
        let limbs = input.cast::<[u64; 4]>().add(i).read_unaligned();
        a[i.reverse_bits() >> (usize::BITS - N.ilog2())] = Fr::from_raw(limbs);
    }
    let twiddles: Vec<Fr> =
        std::iter::successors(Some(Fr::ONE), |t| Some(t * w)).take(N / 2).collect();
    for half in (0..N.ilog2()).map(|level| 1 << level) {
        for block in a.chunks_exact_mut(2 * half) {
            let (upper, lower) = block.split_at_mut(half);
            for ((u, v), t) in
                upper.iter_mut().zip(lower).zip(twiddles.iter().step_by(N / 2 / half))
            {
                let product = *v * t;
                (*u, *v) = (*u + product, *u - product);
            }
        }
    }
    for (i, x) in a.iter().enumerate() {
        out.cast::<[u8; 32]>().add(i).write(x.to_bytes());
    }
}

#[no_mangle]
pub unsafe extern "C" fn plonky3_babybear(out: *mut u8, input: *const u8, _size: usize) {
    use p3_baby_bear::BabyBear;
    thread_local!(static DFT: Radix2DitParallel<BabyBear> = Default::default());
    let words = from_raw_parts(input.cast::<[u8; 4]>(), 512 * 64);
    let values = words.iter().map(|w| BabyBear::from_u32(u32::from_le_bytes(*w))).collect();
    let result = DFT.with(|dft| dft.dft_batch(RowMajorMatrix::new(values, 64)));
    for (i, row) in
        from_raw_parts_mut(out.cast::<[u8; 4]>(), 512 * 64).chunks_exact_mut(64).enumerate()
    {
        for (word, x) in row.iter_mut().zip(result.row_slice(i).unwrap().iter()) {
            *word = x.as_canonical_u32().to_le_bytes();
        }
    }
}

#[no_mangle]
pub unsafe extern "C" fn plonky3_goldilocks(out: *mut u8, input: *const u8, _size: usize) {
    use p3_goldilocks::Goldilocks;
    thread_local!(static DFT: Radix2DFTSmallBatch<Goldilocks> = Default::default());
    let words = from_raw_parts(input.cast::<[u8; 8]>(), 1024);
    let values = words.iter().map(|w| Goldilocks::from_u64(u64::from_le_bytes(*w))).collect();
    for (i, x) in DFT.with(|dft| dft.dft(values)).iter().enumerate() {
        out.cast::<[u8; 8]>().add(i).write(x.as_canonical_u64().to_le_bytes());
    }
}
