//! The costs that an equalizer can adapt to.
