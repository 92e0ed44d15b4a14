//! The values and types of literals.

use cudalint_base::integer::{IntKind, IntType};

use crate::ir::ExprKind;

const INT: IntType = IntType::standard(32, true);

/// `None` for a user-defined suffix, a hexadecimal float, or an integer that does not fit in 64 bits.
pub fn number(text: &str) -> Option<ExprKind> {
    if let Ok(small) = text.parse::<i32>()
        && (text.len() == 1 || !text.starts_with('0'))
    {
        return Some(ExprKind::Int(small as u64, INT));
    }
    let text = text.replace('\'', "").to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ if text.contains(['.', 'e']) => return float(&text),
        _ => (if text.starts_with('0') { 8 } else { 10 }, text.as_str()),
    };
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'l', 'z']).len());
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (is_unsigned, is_long) = (suffix.contains('u'), suffix.contains(['l', 'z']));
    let fits = |ty: &IntType| {
        value <= u64::MAX >> (64 - ty.bits + u8::from(ty.signed))
            && (ty.bits == 64 || !is_long)
            && if ty.signed { !is_unsigned } else { is_unsigned || radix != 10 }
    };
    let types = [(32, true), (32, false), (64, true)].map(|(bits, signed)| IntType::standard(bits, signed));
    let ty = types.into_iter().find(fits).unwrap_or(IntType::standard(64, false));
    Some(ExprKind::Int(value, if suffix.contains("ll") { IntType { kind: IntKind::LongLong, ..ty } } else { ty }))
}

fn float(text: &str) -> Option<ExprKind> {
    let (digits, bits) = match (text.strip_suffix('f'), text.strip_suffix('l')) {
        (Some(digits), _) => (digits, 32),
        (_, Some(digits)) => (digits, 128),
        _ => (text, 64),
    };
    let value = if bits == 32 { digits.parse::<f32>().ok()?.into() } else { digits.parse().ok()? };
    Some(ExprKind::Float { value, bits })
}

/// `None` unless it is one plain character.
pub fn character(text: &str) -> Option<ExprKind> {
    match *bytes(text.strip_prefix('\'')?.strip_suffix('\'')?)? {
        [byte] if byte.is_ascii() => Some(ExprKind::Int(byte.into(), IntType::CHAR)),
        _ => None,
    }
}

/// The bytes in a narrow string literal, without the final zero.
pub fn string_length(text: &str) -> Option<u32> {
    let (prefix, rest) = text.split_once('"')?;
    let inside = rest.strip_suffix('"')?;
    let length = match prefix {
        "" | "u8" if !inside.contains('\\') => inside.len(),
        "" | "u8" => bytes(inside)?.len(),
        "R" | "u8R" => inside.len().checked_sub(2 * (inside.find('(')? + 1))?,
        _ => return None,
    };
    length.try_into().ok()
}

/// What the text between the quotes stands for.
pub fn bytes(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.bytes().peekable();
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let escape = rest.next()?;
        let mut digits = |mut value: u8, radix: u8, most: usize| {
            for _ in 0..most {
                let Some(digit) = rest.peek().and_then(|&it| char::from(it).to_digit(radix.into())) else { break };
                value = value.wrapping_mul(radix).wrapping_add(digit as u8);
                rest.next();
            }
            value
        };
        bytes.push(match escape {
            b'0'..=b'7' => digits(escape - b'0', 8, 2),
            b'x' => digits(0, 16, usize::MAX),
            b'u' | b'U' | b'N' => return None,
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            b'e' => 27,
            other => other,
        });
    }
    Some(bytes)
}
