use crate::catalogue::{Maker, STREAMS};
use crate::separators::{separation_uses, uses};
use crate::signals::Stretch;
use crate::{is_finite_or_refused, seeded};
use itl_bss::{Convolutive, Ica, Model, Separation, Signals};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Each stream's state while it starts, and once it has settled.
static STATES: LazyLock<Vec<[Value; 2]>> = LazyLock::new(|| {
    let state = |make: Maker, samples: usize| {
        let (mut stream, [first, second]) = (make().unwrap(), Stretch::ordinary(samples).draw());
        stream.feed(&first, &second).unwrap();
        stream.save()
    };
    STREAMS.iter().map(|&(_, make)| [state(make, 202), state(make, 8300)]).collect()
});

/// Two microphones at 1 kHz, and their saved convolutive model.
static ROOM: LazyLock<(Vec<f64>, Value)> = LazyLock::new(|| {
    let [frames, _] = Stretch::ordinary(2400).draw();
    let model = Convolutive::default().fit(&in_room(&frames)).unwrap();
    (frames, serde_json::to_value(model).unwrap())
});

fn in_room(frames: &[f64]) -> Signals<'_, f64> {
    Signals::from_interleaved(frames, 2).and_then(|recording| recording.with_rate(1000.0)).unwrap()
}

#[derive(Clone, Debug)]
enum Damage {
    Replace(Value),
    /// Every number in the part becomes this one.
    Fill(Value),
    Shorten,
    Lengthen,
}

/// The way from the root to a part, and what is done to it.
type Edit = (Vec<Index>, Damage);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let reals = [0.0, 0.5, -1.0, 1e-320, 1e-40, 1e5, 1e14, 1e30, -3e38, 1e300, -1.7e308].map(Value::from);
    let integers = [0, 1, 2, 63, 255, 2048, 70_000, (1 << 32) - 1, 1 << 59, (1 << 63) - 1, u64::MAX].map(Value::from);
    let numbers = || select([&reals[..], &integers, &[json!(-1), json!(-100), json!(i64::MIN)]].concat());
    let damage = prop_oneof![
        4 => numbers().prop_map(Damage::Replace),
        2 => numbers().prop_map(Damage::Fill),
        1 => select(vec![json!(null), json!(true), json!(false), json!([])]).prop_map(Damage::Replace),
        1 => select(vec![Damage::Shorten, Damage::Lengthen]),
    ];
    prop::collection::vec((prop::collection::vec(any::<Index>(), 1..12), damage), 1..3)
}

fn parts(value: &mut Value) -> Vec<(String, &mut Value)> {
    match value {
        Value::Object(fields) => fields.iter_mut().map(|(key, part)| (key.clone(), part)).collect(),
        Value::Array(items) => items.iter_mut().map(|part| (String::new(), part)).collect(),
        _ => Vec::new(),
    }
}

/// Damages a part of `value`, and returns its path.
fn spoil(value: &mut Value, way: &[Index], damage: &Damage) -> String {
    if let ([turn, rest @ ..], mut parts) = (way, parts(value))
        && !parts.is_empty()
    {
        let (key, part) = parts.swap_remove(turn.index(parts.len()));
        return format!("/{key}{}", spoil(part, rest, damage));
    }
    match (damage, value) {
        (Damage::Replace(new), value) | (Damage::Fill(new), value @ Value::Number(_)) => *value = new.clone(),
        (Damage::Fill(_), value) => parts(value).into_iter().for_each(|(_, part)| drop(spoil(part, &[], damage))),
        (Damage::Shorten, Value::Array(items)) => drop(items.pop()),
        (Damage::Lengthen, Value::Array(items)) => items.extend(items.last().cloned()),
        _ => {}
    }
    String::new()
}

fn spoilt(mut value: Value, edits: &[Edit]) -> (Value, Vec<String>) {
    let paths = edits.iter().map(|(way, damage)| format!("{} {damage:?}", spoil(&mut value, way, damage))).collect();
    (value, paths)
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn a_damaged_state_is_refused_or_harmless(which in 0..STREAMS.len(), age in 0..2_usize, edits in edits()) {
        let ((name, make), (state, paths)) = (STREAMS[which], spoilt(STATES[which][age].clone(), &edits));
        let (fresh, [first, second]) = (make()?, Stretch::ordinary(4500).draw());
        let run = || fresh.load(state).map_or(true, |mut stream| is_finite_or_refused(&stream.feed(&first, &second)));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        prop_assert!(outcome.unwrap_or(false), "{name}: {paths:?}");
    }

    #[test]
    fn a_damaged_model_is_refused_or_harmless(edits in edits()) {
        let [frames, _] = Stretch::ordinary(300).draw();
        let recording = Signals::from_interleaved(&frames, 3)?;
        let (saved, paths) = spoilt(serde_json::to_value(Ica::default().fit(&recording)?)?, &edits);
        if let Ok(model) = serde_json::from_value::<Model<f64>>(saved) {
            prop_assert!(uses(&model, &recording).iter().all(is_finite_or_refused), "{paths:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_convolutive_model_is_refused_or_harmless(edits in edits()) {
        let (frames, (saved, paths)) = (&ROOM.0, spoilt(ROOM.1.clone(), &edits));
        if let Ok(found) = serde_json::from_value(saved).map(Separation::Convolutive) {
            prop_assert!(separation_uses(&found, &in_room(frames), frames).iter().all(is_finite_or_refused), "{paths:?}");
        }
    }
}
