//! The rest of a prover's work: Plonky3's packed hashes and extension fields.
use p3_baby_bear::{default_babybear_poseidon2_16, BabyBear, Poseidon2BabyBear};
use p3_field::extension::BinomialExtensionField;
use p3_field::{BasedVectorSpace, ExtensionField, Field, PackedFieldPow2, PackedValue};
use p3_field::{PrimeCharacteristicRing, PrimeField32};
use p3_symmetric::Permutation;
use std::array::from_fn;
use std::mem::transmute;
use std::slice::{from_raw_parts, from_raw_parts_mut};

type Packed = <BabyBear as Field>::Packing;
type Ext = BinomialExtensionField<BabyBear, 4>;
type PackedExt = <Ext as ExtensionField<BabyBear>>::ExtensionPacking;
const WIDTH: usize = Packed::WIDTH;

/// The element whose Montgomery form is `word` modulo p. This vectorises, and `from_u32` does not.
fn with_montgomery_form(word: u32) -> BabyBear {
    let lower = |x: u32| x.min(x.wrapping_sub(BabyBear::ORDER_U32));
    unsafe { transmute(lower(lower(word))) }
}

/// One hash in each lane, as in the library's own Merkle tree.
#[no_mangle]
pub unsafe extern "C" fn plonky3_merkle(out: *mut u8, input: *const u8, _size: usize) {
    const LEAVES: usize = 1024;
    thread_local!(static POSEIDON2: Poseidon2BabyBear<16> = default_babybear_poseidon2_16());
    let words = from_raw_parts(input.cast::<u32>(), 8 * LEAVES);
    let mut layer: Vec<BabyBear> = words.iter().map(|&w| with_montgomery_form(w)).collect();
    let radix = BabyBear::from_u64(1 << 32);
    Packed::pack_slice_mut(&mut layer).iter_mut().for_each(|x| *x *= radix);
    POSEIDON2.with(|poseidon2| {
        for nodes in (0..LEAVES.ilog2()).rev().map(|level| 1 << level) {
            for first in (0..nodes).step_by(WIDTH) {
                let children = &layer[16 * first..][..16 * WIDTH];
                let mut state: [Packed; 16] =
                    from_fn(|k| Packed::from_fn(|lane| children[16 * lane + k]));
                poseidon2.permute_mut(&mut state);
                for (i, x) in layer[8 * first..][..8 * WIDTH].iter_mut().enumerate() {
                    *x = state[i % 8].as_slice()[i / 8];
                }
            }
        }
    });
    out.cast::<[u32; 8]>().write_unaligned(from_fn(|i| layer[i].as_canonical_u32()));
}

fn fold<T: PrimeCharacteristicRing + Copy + From<Ext>>(v: &mut [T], r: &mut Ext) -> T {
    for half in (0..v.len().ilog2()).rev().map(|level| 1 << level) {
        let ((lower, upper), factor) = (v.split_at_mut(half), T::from(*r));
        lower.iter_mut().zip(upper).for_each(|(a, b)| *a += factor * (*b - *a));
        *r = r.square();
    }
    v[0]
}

/// Turns four vectors of whole elements into one vector for each coefficient, and back.
fn transpose([a, b, c, d]: [Packed; 4]) -> [Packed; 4] {
    let ((a, b), (c, d)) = (a.interleave(b, 1), c.interleave(d, 1));
    let ((a, c), (b, d)) = (a.interleave(c, 2), b.interleave(d, 2));
    [a, b, c, d]
}

/// A fold is linear, so the table's words can stand for Montgomery forms and need no conversion.
#[no_mangle]
pub unsafe extern "C" fn plonky3_fold(out: *mut u8, input: *const u8, _size: usize) {
    let words = from_raw_parts(input.cast::<u32>(), 4 + 4 * 4096);
    let mut r = Ext::from_basis_coefficients_fn(|k| BabyBear::from_u32(words[k]));
    let mut values: Vec<BabyBear> = words[4..].iter().map(|&w| with_montgomery_form(w)).collect();
    let blocks = from_raw_parts_mut(values.as_mut_ptr().cast::<[Packed; 4]>(), 4096 / WIDTH);
    blocks.iter_mut().for_each(|block| *block = transpose(*block));
    let last =
        fold(from_raw_parts_mut(blocks.as_mut_ptr().cast::<PackedExt>(), blocks.len()), &mut r);
    let mut lanes: [Ext; WIDTH] = transmute(transpose(transmute::<PackedExt, [Packed; 4]>(last)));
    out.cast::<Ext>().write_unaligned(fold(&mut lanes, &mut r));
}
