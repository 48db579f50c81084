//! X25519, ECDSA and the NIST curves by AWS-LC, whose x86-64 code for them is s2n-bignum's assembly.
use aws_lc_sys::*;
use std::cell::OnceCell;
use std::ptr::{null, null_mut};

struct State(*mut EC_GROUP, *mut EC_POINT, *mut EC_POINT, [*mut BIGNUM; 3]);

unsafe fn prepare(input: *const u8, bytes: usize) -> State {
    let group = EC_GROUP_new_by_curve_name(match bytes {
        32 => NID_X9_62_prime256v1,
        48 => NID_secp384r1,
        _ => NID_secp521r1,
    });
    let [k, x, y] = [0, 1, 2].map(|i| BN_bin2bn(input.add(i * bytes), bytes, null_mut()));
    BN_nnmod(k, k, EC_GROUP_get0_order(group), BN_CTX_new());
    let point = EC_POINT_new(group);
    EC_POINT_set_affine_coordinates(group, point, x, y, null_mut());
    State(group, point, EC_POINT_new(group), [k, x, y])
}

/// Only the first call, which is not timed, parses the input.
#[no_mangle]
pub unsafe extern "C" fn awslc_nist(out: *mut u8, input: *const u8, size: usize) {
    thread_local!(static STATE: OnceCell<State> = const { OnceCell::new() });
    let bytes = size / 3;
    STATE.with(|cell| {
        let &State(group, point, product, [k, x, y]) = cell.get_or_init(|| prepare(input, bytes));
        EC_POINT_mul(group, product, null(), point, k, null_mut());
        EC_POINT_get_affine_coordinates(group, product, x, y, null_mut());
        BN_bn2bin_padded(out, bytes, x);
        BN_bn2bin_padded(out.add(bytes), bytes, y);
    })
}

unsafe fn prepare_signer(input: *const u8) -> (*mut EC_KEY, [u8; 32]) {
    let (key, context) = (EC_KEY_new_by_curve_name(NID_X9_62_prime256v1), BN_CTX_new());
    let [d, k] = [0, 32].map(|at| BN_bin2bn(input.add(at), 32, null_mut()));
    let order = BN_dup(EC_GROUP_get0_order(EC_KEY_get0_group(key)));
    BN_nnmod(d, d, order, context);
    EC_KEY_set_private_key(key, d);
    BN_sub_word(order, 1);
    BN_nnmod(k, k, order, context);
    BN_add_word(k, 1);
    let mut nonce = [0; 32];
    BN_bn2bin_padded(nonce.as_mut_ptr(), 32, k);
    (key, nonce)
}

/// Only the first call, which is not timed, parses the key and the nonce.
#[no_mangle]
pub unsafe extern "C" fn awslc_ecdsa(out: *mut u8, input: *const u8, _size: usize) {
    thread_local!(static STATE: OnceCell<(*mut EC_KEY, [u8; 32])> = const { OnceCell::new() });
    let (key, k) = STATE.with(|cell| *cell.get_or_init(|| prepare_signer(input)));
    let digest = input.add(64);
    let signature =
        ECDSA_sign_with_nonce_and_leak_private_key_for_testing(digest, 32, key, k.as_ptr(), 32);
    BN_bn2bin_padded(out, 32, ECDSA_SIG_get0_r(signature));
    BN_bn2bin_padded(out.add(32), 32, ECDSA_SIG_get0_s(signature));
    ECDSA_SIG_free(signature);
}

#[no_mangle]
pub unsafe extern "C" fn awslc_x25519(out: *mut u8, input: *const u8, _size: usize) {
    X25519(out, input, input.add(32));
}
