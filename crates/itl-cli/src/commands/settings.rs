//! Options that several commands take.

use itl_core::Constellation;

/// The default forgetting factor of the recursive methods: a memory of 2000 samples.
pub const FORGETTING: f64 = 0.9995;

/// The floating-point type to compute in.
#[derive(clap::ValueEnum, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

/// The constellation called `bpsk`, `qpsk`, `pam4`, `qam16`, `8-PSK` or the like.
pub fn parse_constellation(name: &str) -> Result<Constellation, String> {
    let name = name.to_lowercase();
    let family = name.trim_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    let order = name.replace(family, "");
    let constellation = match (family, order.trim_matches('-').parse()) {
        ("bpsk", _) if order.is_empty() => Constellation::psk(2),
        ("qpsk", _) if order.is_empty() => Constellation::psk(4),
        ("pam", Ok(order)) => Constellation::pam(order),
        ("psk", Ok(order)) => Constellation::psk(order),
        ("qam", Ok(order)) => Constellation::qam(order),
        _ => return Err("use bpsk, qpsk, or pam, psk or qam with the order, as in qam16".into()),
    };
    constellation.map_err(|error| error.to_string())
}

/// The name of `choice` on the command line.
pub fn name_of(choice: impl clap::ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Refuses the first of `options` that was given although it does not apply to `subject`.
/// Each is its name, whether it was given, and whether it applies.
pub fn refuse_unused(subject: &str, options: &[(&str, bool, bool)]) -> anyhow::Result<()> {
    for &(option, is_given, applies) in options {
        itl_cli::require!(applies || !is_given, "{option} does not apply to {subject}");
    }
    Ok(())
}
