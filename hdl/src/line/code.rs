//! The 8b/10b code, as the contents of the encoder's and the decoder's tables.
//!
//! A character is a byte with the control flag in bit 8. A code has its first bit on the wire in bit 0.

/// Sub-blocks `abcdei` for a negative running disparity, first bit on the left.
const SIX: [u16; 32] = [
    0b100111, 0b011101, 0b101101, 0b110001, 0b110101, 0b101001, 0b011001, 0b111000, //
    0b111001, 0b100101, 0b010101, 0b110100, 0b001101, 0b101100, 0b011100, 0b010111, //
    0b011011, 0b100011, 0b010011, 0b110010, 0b001011, 0b101010, 0b011010, 0b111010, //
    0b110011, 0b100110, 0b010110, 0b110110, 0b001110, 0b101110, 0b011110, 0b101011,
];
const SIX_K28: u16 = 0b001111;
/// Sub-blocks `fghj`, likewise.
const FOUR: [u16; 8] = [0b1011, 0b1001, 0b0101, 0b1100, 0b1101, 0b1010, 0b0110, 0b1110];
const FOUR_ALTERNATE_7: u16 = 0b0111;

/// A bit for each data sub-block that flips the running disparity.
pub(super) const FLIPPING_SIXES: u64 = unbalanced(&SIX, 6);
pub(super) const FLIPPING_FOURS: u64 = unbalanced(&FOUR, 4);

const fn unbalanced(blocks: &[u16], width: u32) -> u64 {
    match blocks {
        [] => 0,
        [first, rest @ ..] => (2 * first.count_ones() != width) as u64 | unbalanced(rest, width) << 1,
    }
}

const CONTROL: usize = 0x100;

/// The disparity that a sub-block leaves whatever it was before, if it has one: true for positive.
fn leaves(block: u16, width: u32) -> Option<bool> {
    let low_half = (1 << (width / 2)) - 1;
    match (2 * block.count_ones()).cmp(&width) {
        std::cmp::Ordering::Equal if block == low_half => Some(true),
        std::cmp::Ordering::Equal if block == low_half << (width / 2) => Some(false),
        std::cmp::Ordering::Equal => None,
        order => Some(order.is_gt()),
    }
}

/// The form of a sub-block for the running disparity, which it then updates.
fn sub_block(negative_form: u16, width: u32, positive: &mut bool) -> u16 {
    let has_two_forms = leaves(negative_form, width).is_some();
    let block = if *positive && has_two_forms { negative_form ^ ((1 << width) - 1) } else { negative_form };
    *positive = leaves(block, width).unwrap_or(*positive);
    block
}

/// Turns ten bits between the written order and the order on the wire.
fn mirrored(code: u16) -> u16 {
    code.reverse_bits() >> 6
}

fn exists(character: usize) -> bool {
    character < CONTROL || character & 31 == 28 || matches!(character - CONTROL, 0xF7 | 0xFB | 0xFD | 0xFE)
}

fn encode(character: usize, mut positive: bool) -> u16 {
    let (x, y, control) = (character & 31, character >> 5 & 7, character >= CONTROL);
    if control && positive {
        return encode(character, false) ^ 0x3FF;
    }
    let six = sub_block(if control && x == 28 { SIX_K28 } else { SIX[x] }, 6, &mut positive);
    // The usual form of y = 7 would make five equal bits in a row here, and so a false comma.
    let long_run = six & 3 == if positive { 0 } else { 3 };
    let four = if y == 7 && (control || long_run) { FOUR_ALTERNATE_7 } else { FOUR[y] };
    mirrored(six << 4 | sub_block(four, 4, &mut positive))
}

/// Bits 9:0 are the code for a negative disparity. For a positive one, bits 13:10 say which of the last
/// four bits to invert and bit 14 whether to invert the first six. Bit 15: the disparity flips.
///
/// A control character that does not exist gets all zeros, which no receiver accepts.
pub(super) fn encoder_entry(character: usize) -> u64 {
    if !exists(character) {
        return 0;
    }
    let negative = encode(character, false);
    let change = negative ^ encode(character, true);
    u64::from(negative | (change >> 6) << 10 | (change & 1) << 14 | u16::from(negative.count_ones() != 5) << 15)
}

/// Bits 8:0 are the character. Bits 9 and 10: the code is valid after a negative, and after a positive
/// disparity. Bit 11: it sets the disparity, to bit 12.
pub(super) fn decoder_entry(code: usize) -> u64 {
    let code = code as u16;
    let after = |positive| (0..2 * CONTROL).find(|&character| exists(character) && encode(character, positive) == code);
    let (after_negative, after_positive) = (after(false), after(true));
    let left = leaves(mirrored(code) & 15, 4).or(leaves(mirrored(code) >> 4, 6));
    after_negative.or(after_positive).unwrap_or(0) as u64
        | u64::from(after_negative.is_some()) << 9
        | u64::from(after_positive.is_some()) << 10
        | u64::from(left.is_some()) << 11
        | u64::from(left == Some(true)) << 12
}
