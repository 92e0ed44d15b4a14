//! What the text so far means for the text to come, macros aside: device code, pragmas and pushed macros.

use std::sync::LazyLock;

use cudalint_base::Name;

use super::macros::MacroId;
use super::{Token, TokenKind};

/// The word that stands after `struct` and the like under `#pragma pack`.
pub const PACKED: &str = "__cudalint_packed";
/// The word that stands before an offloaded statement.
pub const OFFLOADED: &str = "__cudalint_offloaded";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    place: Place,
    packed: bool,
    pushed_packings: Vec<bool>,
    pub pushed_macros: Vec<(Name, Option<MacroId>)>,
    after_enum: bool,
    /// The next statement runs on a device, by OpenACC or OpenMP.
    pub offloads: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Host,
    /// After an execution-space qualifier and before the body, inside this many parentheses.
    Heading { host: bool, parentheses: u32 },
    /// In the list after the `:` of a constructor that runs only on the device, inside this many brackets. A brace
    /// after a member's name does not start the body:
    ///
    /// ```text
    /// __device__ Tile(int n) : width{n}, height(n) { ... }
    /// ```
    Initializers { brackets: u32, is_at_name: bool },
    /// Inside this many braces of a function that runs only on the device.
    Device(u32),
}

struct Words {
    device: [Name; 2],
    host: Name,
    class_keys: [Name; 3],
    enumeration: Name,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| Words {
    device: ["__global__", "__device__"].map(Name::from),
    host: "__host__".into(),
    class_keys: ["struct", "class", "union"].map(Name::from),
    enumeration: "enum".into(),
});

impl Context {
    pub fn of_device_code() -> Context {
        Context { place: Place::Device(1), ..Context::default() }
    }

    /// Whether the text so far ends in the heading or the body of a function that runs only on the device.
    pub fn in_device_function(&self) -> bool {
        matches!(self.place, Place::Device(_) | Place::Initializers { .. } | Place::Heading { host: false, .. })
    }

    pub fn in_device_code(&self) -> bool {
        matches!(self.place, Place::Device(_))
    }

    /// Takes note of a finished token, and appends it.
    #[inline]
    pub fn emit(&mut self, token: Token, output: &mut Vec<Token>) {
        if std::mem::take(&mut self.offloads) {
            output.push(Token { kind: TokenKind::Word, text: OFFLOADED.into(), ..token });
        }
        output.push(token);
        match token.kind {
            TokenKind::Word => self.word(token, output),
            TokenKind::Punct if self.place != Place::Host => self.punctuation(&token.text),
            _ => {}
        }
    }

    #[inline]
    fn word(&mut self, token: Token, output: &mut Vec<Token>) {
        let words = &*WORDS;
        let is_host = token.text == words.host;
        if is_host || words.device.contains(&token.text) {
            match &mut self.place {
                Place::Host => self.place = Place::Heading { host: is_host, parentheses: 0 },
                Place::Heading { host, .. } => *host |= is_host,
                Place::Initializers { .. } | Place::Device(_) => {}
            }
        } else if self.packed {
            // `template <class T>` and `enum class` declare no class.
            let before = output.iter().nth_back(1).map_or("", |before| before.text.as_str());
            if words.class_keys.contains(&token.text) && !self.after_enum && !matches!(before, "<" | ",") {
                output.push(Token { text: PACKED.into(), ..token });
            }
            self.after_enum = token.text == words.enumeration;
        }
    }

    fn punctuation(&mut self, text: &str) {
        self.place = match (self.place, text) {
            (Place::Heading { host: false, parentheses: 0 }, "{") => Place::Device(1),
            (Place::Heading { parentheses: 0, .. }, "{" | "}" | ")") | (Place::Heading { .. }, ";") => Place::Host,
            (Place::Heading { host, parentheses }, "(") => Place::Heading { host, parentheses: parentheses + 1 },
            (Place::Heading { host, parentheses }, ")") => Place::Heading { host, parentheses: parentheses - 1 },
            (Place::Heading { host: false, parentheses: 0 }, ":")
            | (Place::Initializers { brackets: 0, .. }, "," | ">" | ">>") => {
                Place::Initializers { brackets: 0, is_at_name: true }
            }
            (Place::Initializers { brackets: 0, is_at_name: false }, "{") => Place::Device(1),
            (Place::Initializers { brackets: 0, .. }, ";" | "}" | ")") => Place::Host,
            (Place::Initializers { brackets, .. }, "(" | "{") => {
                Place::Initializers { brackets: brackets + 1, is_at_name: false }
            }
            (Place::Initializers { brackets, .. }, ")" | "}") => {
                Place::Initializers { brackets: brackets - 1, is_at_name: false }
            }
            (Place::Device(depth), "{") => Place::Device(depth + 1),
            (Place::Device(1), "}") => Place::Host,
            (Place::Device(depth), "}") => Place::Device(depth - 1),
            (place, _) => place,
        };
    }

    /// Follows `#pragma pack`, given what stands between its parentheses.
    pub fn pack(&mut self, operands: &[Name]) {
        match operands.first().map(|first| first.as_str()) {
            Some("push") => {
                self.pushed_packings.push(self.packed);
                self.packed |= operands.len() > 1;
            }
            Some("pop") => self.packed = self.pushed_packings.pop().unwrap_or_default(),
            Some("show") => {}
            alignment => self.packed = alignment.is_some(),
        }
    }
}
