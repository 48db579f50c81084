//! examples/mldsa44 by PQClean's AVX2 assembly.
use pqcrypto_mldsa as _;
use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct DsaPoly([i32; 256]);

extern "C" {
    fn PQCLEAN_MLDSA44_AVX2_poly_ntt(f: *mut DsaPoly);
    fn PQCLEAN_MLDSA44_AVX2_poly_nttunpack(f: *mut DsaPoly);
    fn PQCLEAN_MLDSA44_AVX2_polyvecl_pointwise_acc_montgomery(
        r: *mut DsaPoly,
        a: *const DsaPoly,
        b: *const DsaPoly,
    );
    fn PQCLEAN_MLDSA44_AVX2_poly_invntt_tomont(f: *mut DsaPoly);
    fn PQCLEAN_MLDSA44_AVX2_poly_caddq(f: *mut DsaPoly);
    fn PQCLEAN_MLDSA44_AVX2_poly_decompose(
        high: *mut DsaPoly,
        low: *mut DsaPoly,
        f: *const DsaPoly,
    );
}

/// The library takes coefficients that are only partly reduced. Its `nttunpack` is a transposition,
/// so it can reorder y and w, which is half the work of reordering A.
#[no_mangle]
pub unsafe extern "C" fn pqclean_mldsa(out: *mut u8, input: *const u8, _size: usize) {
    const Q: u32 = 8380417;
    let load = |to: *mut DsaPoly, vector: usize| {
        for i in 0..1024 {
            let word = input.cast::<u32>().add(1024 * vector + i).read_unaligned();
            to.cast::<u32>().add(i).write(word - (word >> 23) * Q);
        }
    };
    let mut space = MaybeUninit::<[DsaPoly; 11]>::uninit();
    let [y, row, w, high, low] =
        [0, 4, 8, 9, 10].map(|i| space.as_mut_ptr().cast::<DsaPoly>().add(i));
    load(y, 4);
    for j in 0..4 {
        PQCLEAN_MLDSA44_AVX2_poly_ntt(y.add(j));
        PQCLEAN_MLDSA44_AVX2_poly_nttunpack(y.add(j));
    }
    for i in 0..4 {
        load(row, i);
        PQCLEAN_MLDSA44_AVX2_polyvecl_pointwise_acc_montgomery(w, row, y);
        PQCLEAN_MLDSA44_AVX2_poly_nttunpack(w);
        PQCLEAN_MLDSA44_AVX2_poly_invntt_tomont(w);
        PQCLEAN_MLDSA44_AVX2_poly_caddq(w);
        PQCLEAN_MLDSA44_AVX2_poly_decompose(high, low, w);
        PQCLEAN_MLDSA44_AVX2_poly_caddq(low);
        out.add(2048 * i).copy_from_nonoverlapping(high.cast(), 2048);
    }
}
