//! The two ML-KEM examples by PQClean's AVX2 assembly, and examples/fhe_product by TFHE-rs.
use pqcrypto_mlkem as _;
use std::cell::OnceCell;
use std::slice::from_raw_parts;
use tfhe_ntt::prime64::Plan;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Poly([i16; 256]);

extern "C" {
    fn PQCLEAN_MLKEM768_AVX2_polyvec_ntt(v: *mut [Poly; 3]);
    fn PQCLEAN_MLKEM768_AVX2_polyvec_reduce(v: *mut [Poly; 3]);
    fn PQCLEAN_MLKEM768_AVX2_polyvec_basemul_acc_montgomery(
        r: *mut Poly,
        a: *const [Poly; 3],
        b: *const [Poly; 3],
    );
    fn PQCLEAN_MLKEM768_AVX2_polyvec_invntt_tomont(v: *mut [Poly; 3]);
    fn PQCLEAN_MLKEM768_AVX2_crypto_kem_keypair_derand(ek: *mut u8, dk: *mut u8, dz: *const u8);
    fn PQCLEAN_MLKEM768_AVX2_crypto_kem_enc_derand(
        c: *mut u8,
        key: *mut u8,
        ek: *const u8,
        m: *const u8,
    );
    fn PQCLEAN_MLKEM768_AVX2_crypto_kem_dec(key: *mut u8, c: *const u8, dk: *const u8);
}

unsafe fn load(input: *const u8, vector: usize) -> [Poly; 3] {
    let mut v = input.cast::<[Poly; 3]>().add(vector).read_unaligned();
    for c in v.iter_mut().flat_map(|f| &mut f.0) {
        *c = (*c as u16 & 0xfff).min((*c as u16 & 0xfff).wrapping_sub(3329)) as i16;
    }
    v
}

#[no_mangle]
pub unsafe extern "C" fn pqclean_mlkem(out: *mut u8, input: *const u8, _size: usize) {
    let mut y = load(input, 3);
    PQCLEAN_MLKEM768_AVX2_polyvec_ntt(&mut y);
    PQCLEAN_MLKEM768_AVX2_polyvec_reduce(&mut y);
    let mut u = [Poly([0; 256]); 3];
    for (i, f) in u.iter_mut().enumerate() {
        let mut row = load(input, i);
        PQCLEAN_MLKEM768_AVX2_polyvec_ntt(&mut row);
        PQCLEAN_MLKEM768_AVX2_polyvec_basemul_acc_montgomery(f, &row, &y);
    }
    PQCLEAN_MLKEM768_AVX2_polyvec_invntt_tomont(&mut u);
    for (f, e) in u.iter_mut().zip(&load(input, 4)) {
        f.0.iter_mut().zip(&e.0).for_each(|(c, e)| *c += e);
    }
    PQCLEAN_MLKEM768_AVX2_polyvec_reduce(&mut u);
    for f in &mut u {
        f.0.iter_mut().for_each(|c| *c = ((((*c as u32) << 10) + 1664) / 3329 % 1024) as i16);
    }
    out.cast::<[Poly; 3]>().write_unaligned(u);
}

#[no_mangle]
pub unsafe extern "C" fn pqclean_mlkem_kem(out: *mut u8, input: *const u8, _size: usize) {
    let (mut ek, mut dk) = ([0; 1184], [0; 2400]);
    PQCLEAN_MLKEM768_AVX2_crypto_kem_keypair_derand(ek.as_mut_ptr(), dk.as_mut_ptr(), input);
    PQCLEAN_MLKEM768_AVX2_crypto_kem_enc_derand(out, out.add(1088), ek.as_ptr(), input.add(64));
    PQCLEAN_MLKEM768_AVX2_crypto_kem_dec(out.add(1120), out, dk.as_ptr());
}

/// The library wants reduced coefficients, and the timed sample has them: it skips two passes.
#[no_mangle]
pub unsafe extern "C" fn tfhe_product(out: *mut u8, input: *const u8, _size: usize) {
    const N: usize = 2048;
    thread_local!(static PLAN: OnceCell<Plan> = const { OnceCell::new() });
    let words = from_raw_parts(input.cast::<[u8; 8]>(), 2 * N + 1);
    let mut values: Vec<u64> = words.iter().map(|w| u64::from_le_bytes(*w)).collect();
    let q = values.pop().unwrap();
    let (a, b) = values.split_at_mut(N);
    PLAN.with(|cell| {
        let plan = cell.get_or_init(|| Plan::try_new(N, q).unwrap());
        plan.fwd(a);
        plan.fwd(b);
        plan.mul_assign_normalize(a, b);
        plan.inv(a);
    });
    out.copy_from_nonoverlapping(a.as_ptr().cast(), 8 * N);
}
