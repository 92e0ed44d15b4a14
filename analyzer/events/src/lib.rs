//! What the engine tells the rules, and the findings that they answer with. Neither side sees the other.

pub mod arguments;
pub mod contents;
mod event;
pub mod finding;
pub mod hazard;
mod kernel;
mod kind;
pub mod library;
mod observer;
mod path;
pub mod schedule;
pub mod sighting;
mod tensor;
pub mod threads;

pub use self::event::{
    Access, Argument, Bound, End, Event, Form, Grouping, Guard, Ignored, Launch, Leak, StatusEvent, Transfer, Use,
};
pub use self::kernel::{Footprint, WideIndex};
pub use self::kind::EventKind;
pub use self::observer::{Judge, Observer, Rules, Visit, When};
pub use self::path::{MeetingPoint, PathView, Surroundings};
pub use self::tensor::{Input, StreamChoice, Strided, TensorEvent};
