//! examples/bls12_381.c and examples/bls12_381_fp12 by blst.
use blst::*;

unsafe fn load(input: *const u8, index: usize) -> blst_fp2 {
    let mut x = blst_fp2::default();
    for (i, part) in x.fp.iter_mut().enumerate() {
        blst_fp_from_bendian(part, input.add(48 * (2 * index + i)));
    }
    x
}

unsafe fn store(out: *mut u8, index: usize, x: &blst_fp2) {
    for (i, part) in x.fp.iter().enumerate() {
        blst_bendian_from_fp(out.add(48 * (2 * index + i)), part);
    }
}

#[no_mangle]
pub unsafe extern "C" fn blst_fp2_chain(out: *mut u8, input: *const u8, _size: usize) {
    let mut values = [load(input, 0), load(input, 1), blst_fp2::default(), blst_fp2::default()];
    let [a, b, s, t] = values.each_mut().map(|x| x as *mut blst_fp2);
    for _ in 0..256 {
        blst_fp2_mul(s, a, b);
        blst_fp2_sqr(a, a);
        blst_fp_sub(&raw mut (*t).fp[0], &(*b).fp[0], &(*b).fp[1]);
        blst_fp_add(&raw mut (*t).fp[1], &(*b).fp[0], &(*b).fp[1]);
        blst_fp2_sub(b, a, b);
        blst_fp2_add(a, s, t);
    }
    blst_fp2_inverse(b, b);
    blst_fp2_mul(a, a, b);
    store(out, 0, &*a);
}

#[no_mangle]
pub unsafe extern "C" fn blst_fp12_chain(out: *mut u8, input: *const u8, _size: usize) {
    let mut x = [blst_fp12::default(); 2];
    for i in 0..12 {
        x[i / 6].fp6[i / 3 % 2].fp2[i % 3] = load(input, i);
    }
    let [f, g] = x.each_mut().map(|x| x as *mut blst_fp12);
    for _ in 0..32 {
        blst_fp12_sqr(f, f);
        blst_fp12_mul(f, f, g);
    }
    for i in 0..6 {
        store(out, i, &(*f).fp6[i / 3].fp2[i % 3]);
    }
}
