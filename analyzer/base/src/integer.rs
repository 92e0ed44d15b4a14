//! The integer types of C++.

/// Sizes are those of 64-bit Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    pub bits: u8,
    pub signed: bool,
    pub kind: IntKind,
}

/// Tells apart the integer types of one size and sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntKind {
    /// `signed char`, `short`, `int`, `long`, and their unsigned forms.
    Standard,
    /// `char`, `wchar_t`, `char8_t`, `char16_t` or `char32_t`.
    Character,
    LongLong,
    /// A bit-field of a type with so many bits. [`IntType::bits`] is its width.
    BitField(u8),
    /// A bit-field whose width is not known. [`IntType::bits`] is that of its type.
    AnyBitField,
}

impl IntType {
    pub const CHAR: IntType = IntType { bits: 8, signed: true, kind: IntKind::Character };

    pub const fn standard(bits: u8, signed: bool) -> IntType {
        IntType { bits, signed, kind: IntKind::Standard }
    }

    /// The type that a bit-field is declared with.
    pub fn declared(self) -> IntType {
        match self.kind {
            IntKind::BitField(bits) => IntType::standard(bits, self.signed),
            IntKind::AnyBitField => IntType::standard(self.bits, self.signed),
            _ => self,
        }
    }
}
