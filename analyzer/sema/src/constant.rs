//! The value of a constant expression, such as a template's argument.

use std::any::Any;
use std::rc::Rc;

use cudalint_symbolic::Poly;

/// This layer reads only numbers. Whatever else the evaluator knows of a value is kept unopened, and handed back.
#[derive(Clone)]
pub struct Constant {
    number: Option<Poly>,
    key: u64,
    original: Option<Rc<dyn Any>>,
}

impl Constant {
    /// Equal values must have equal keys.
    pub fn wrapping(original: impl Any, number: Option<Poly>, key: u64) -> Constant {
        Constant { number, key, original: Some(Rc::new(original)) }
    }

    pub fn original<T: Any>(&self) -> Option<&T> {
        self.original.as_ref()?.downcast_ref()
    }

    pub fn number(value: i128) -> Constant {
        Poly::from(value).into()
    }

    pub fn poly(&self) -> Option<&Poly> {
        self.number.as_ref()
    }

    pub fn constant(&self) -> Option<i128> {
        self.poly()?.as_constant()
    }

    pub fn key(&self) -> u64 {
        self.key
    }
}

impl From<Poly> for Constant {
    fn from(poly: Poly) -> Constant {
        Constant { key: poly.id(), number: Some(poly), original: None }
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        self.key == other.key
    }
}
