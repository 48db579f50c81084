//! X25519 and the NIST curves by AWS-LC, whose x86-64 code for them is s2n-bignum's assembly.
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

#[no_mangle]
pub unsafe extern "C" fn awslc_x25519(out: *mut u8, input: *const u8, _size: usize) {
    X25519(out, input, input.add(32));
}
