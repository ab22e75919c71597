//! The arithmetic of the lossy codecs. It is f64 in a fixed order, so that clients in any language
//! agree with the server to the bit.

use std::f64::consts::TAU;

use half::f16;

const QUAT_BITS: u8 = 10;

pub(crate) fn steps(bits: u8) -> f64 {
    (1u64 << bits) as f64
}

/// The greatest signed code.
pub(crate) fn limit(bits: u8) -> f64 {
    steps(bits - 1) - 1.0
}

/// The nearest code within the range, and 0 for NaN.
pub(crate) fn code(scaled: f64, low: f64, high: f64) -> i64 {
    // What `round` does, without its call into the C library on plain x86-64.
    let clamped = scaled.clamp(low, high);
    (clamped + 0.5f64.next_down().copysign(clamped)) as i64
}

/// The low `bits` of `code` as a signed number.
pub(crate) fn wrap(code: i64, bits: u8) -> i64 {
    code << (64 - bits) >> (64 - bits)
}

pub(crate) fn encode_angle(radians: f64, bits: u8) -> i64 {
    wrap(((radians * steps(bits) / TAU).round() % steps(bits)) as i64, bits)
}

pub(crate) fn decode_angle(code: i64, bits: u8) -> f64 {
    code as f64 * TAU / steps(bits)
}

/// `f16::from_f64` rounds twice. An inexact f32 that is made odd cannot pass for a tie.
pub(crate) fn encode_f16(value: f64) -> u16 {
    if value.is_nan() {
        return 0x7e00;
    }
    let near = value as f32;
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(near) != value))).to_bits()
}

pub(crate) fn encode_quat([x, y, z, w]: [f64; 4]) -> i64 {
    let length = (x * x + y * y + z * z + w * w).sqrt();
    let is_sound = length > 0.0 && length.is_finite();
    let unit = if is_sound { [x, y, z, w].map(|it| it / length) } else { [0.0, 0.0, 0.0, 1.0] };
    let largest =
        (1..4).fold(0, |best, it| if unit[it].abs() > unit[best].abs() { it } else { best });
    let (sign, limit) = (unit[largest].signum(), limit(QUAT_BITS));
    let others = (0..4).rev().filter(|index| *index != largest);
    let packed = others.fold(0, |packed, index| {
        let code = code(sign * unit[index] / 0.5f64.sqrt() * limit, -limit, limit);
        packed << QUAT_BITS | code & 0x3ff
    });
    packed << 2 | largest as i64
}

pub(crate) fn decode_quat(packed: i64) -> [f64; 4] {
    let [a, b, c] = [2, 12, 22]
        .map(|shift| wrap(packed >> shift, QUAT_BITS) as f64 / limit(QUAT_BITS) * 0.5f64.sqrt());
    let mut quat = [a, b, c, (1.0 - (a * a + b * b + c * c)).max(0.0).sqrt()];
    quat[(packed & 3) as usize..].rotate_right(1);
    quat
}
