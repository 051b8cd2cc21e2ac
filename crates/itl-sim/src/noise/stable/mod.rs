//! The stable law: its draws, its functions and its fit.

mod fit;
mod form;
mod functions;
mod interpolation;
mod law;
mod likelihood;
mod quadrature;
mod ranked;
mod roots;
mod sine;
pub(super) mod transform;
mod zolotarev;

pub use fit::StableFit;
pub use form::Form;
pub use law::Stable;
