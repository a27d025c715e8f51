//! JSON as tools meet it: typed by people, reached into by path, and cut to fit.

mod decimal;
mod diff;
mod exact;
mod fit;
mod path;
mod typed;

pub use self::decimal::Decimal;
pub use self::diff::{Change, ChangeKind, Comparison, compare, compare_ignoring};
pub use self::exact::Exact;
pub use self::fit::{Cut, fit};
pub use self::path::{Path, Step};
pub use self::typed::Typed;
